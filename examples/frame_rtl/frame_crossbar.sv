// A switch with no buffer. Each output serves the inputs in round robin, one whole frame at a time.
// A frame's output port is given by `tdest`. If `uses_lookup` is set, the port is instead the last
// byte of the frame's destination MAC address.
module frame_crossbar #(
    parameter  int PORTS    = 4,
    localparam int PortBits = $clog2(PORTS)
) (
    input  logic                           clk,
    input  logic                           rst,
    input  logic                           uses_lookup,
    input  logic [PORTS-1:0][       511:0] s_axis_tdata,
    input  logic [PORTS-1:0][        63:0] s_axis_tkeep,
    input  logic [PORTS-1:0][PortBits-1:0] s_axis_tdest,
    input  logic [PORTS-1:0]               s_axis_tlast,
    input  logic [PORTS-1:0]               s_axis_tvalid,
    output logic [PORTS-1:0]               s_axis_tready,
    output logic [PORTS-1:0][       511:0] m_axis_tdata,
    output logic [PORTS-1:0][        63:0] m_axis_tkeep,
    output logic [PORTS-1:0]               m_axis_tlast,
    output logic [PORTS-1:0]               m_axis_tvalid,
    input  logic [PORTS-1:0]               m_axis_tready
);
  logic [PORTS-1:0][PortBits-1:0] wanted;
  logic [PORTS-1:0][PORTS-1:0] serves;  // by input, and then by output

  // Round robin: returns the first requesting input after `last`. `last` has the lowest priority.
  function automatic logic [PortBits-1:0] next_turn(logic [PORTS-1:0] asking, int last);
    next_turn = PortBits'(last);
    for (int step = PORTS; step > 0; step--)
      if (asking[(last+step)%PORTS]) next_turn = PortBits'((last + step) % PORTS);
  endfunction

  for (genvar in = 0; in < PORTS; in++) begin : inputs
    assign wanted[in] = uses_lookup ? s_axis_tdata[in][8*5+:PortBits] : s_axis_tdest[in];
    assign s_axis_tready[in] = |(serves[in] & m_axis_tready);
  end

  for (genvar out = 0; out < PORTS; out++) begin : outputs
    logic [PORTS-1:0] asking;
    logic [PortBits-1:0] from;
    logic is_busy;

    for (genvar in = 0; in < PORTS; in++) begin : crosspoints
      assign serves[in][out] = is_busy && from == in;
      assign asking[in] = s_axis_tvalid[in] && serves[in] == 0 && wanted[in] == out;
    end
    assign m_axis_tdata[out] = s_axis_tdata[from];
    assign m_axis_tkeep[out] = s_axis_tkeep[from];
    assign m_axis_tlast[out] = s_axis_tlast[from];
    assign m_axis_tvalid[out] = is_busy && s_axis_tvalid[from];
    wire is_free = !is_busy || (m_axis_tvalid[out] && m_axis_tready[out] && m_axis_tlast[out]);

    always_ff @(posedge clk) begin
      if (is_free) {is_busy, from} <= {|asking, next_turn(asking, int'(from))};
      if (rst) {is_busy, from} <= '0;
    end
  end
endmodule
