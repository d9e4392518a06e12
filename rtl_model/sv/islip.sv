// McKeown's iSLIP crossbar arbiter, adapted to packets of varying size. In each iteration, every
// unmatched output grants the first requesting input at or after its pointer. Every input then
// accepts the first grant at or after its own pointer.
//
// All iterations happen within one cycle, so the delay grows with Iterations x log(Ports). Pointers
// move only for matches made in the first iteration. An output has one pointer per lane. That
// pointer stays on an input as long as another packet of the same size would fit into the input's
// turn of turn_bytes_i.
module islip #(
    parameter  int Ports         = 4,
    parameter  int Lanes         = 2,
    parameter  int Iterations    = 2,
    parameter  int SizeBits      = 16,
    localparam int LaneBits      = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int IterationBits = $clog2(Iterations + 1)
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic [ IterationBits-1:0] iterations_i,  // how many of the Iterations are used
    input  logic [      SizeBits-1:0] turn_bytes_i,
    // Indexed by output and then by input. All requests to an output are for the lane that lane_i
    // gives for that output.
    input  logic [   Ports*Ports-1:0] request_i,
    input  logic [Ports*LaneBits-1:0] lane_i,
    output logic [   Ports*Ports-1:0] grant_o,
    // commit_i says that the grants are used. bytes_i has the granted packets' sizes, by output.
    input  logic                      commit_i,
    input  logic [Ports*SizeBits-1:0] bytes_i
);
  localparam int PortBits = Ports > 1 ? $clog2(Ports) : 1;
  localparam int SumBits = SizeBits + 2;

  typedef logic [Ports-1:0] ports_t;
  typedef logic [PortBits-1:0] port_t;

  function automatic ports_t nearest(input ports_t candidates, input port_t pointer);
    ports_t ahead;
    ahead = candidates & {Ports{1'b1}} << pointer;
    if (ahead == '0) ahead = candidates;
    nearest = ahead & -ahead;
  endfunction

  function automatic port_t index_of(input ports_t one_hot);
    index_of = '0;
    for (int port = 0; port < Ports; port++) begin
      if (one_hot[port]) index_of = index_of | PortBits'(port);
    end
  endfunction

  function automatic port_t after(input port_t port);
    after = port == PortBits'(Ports - 1) ? '0 : port + 1'b1;
  endfunction

  logic [Ports*PortBits-1:0] accept_pointers_q, grant_pointers;
  // `offers` is indexed by input, and `first_grants` by output.
  logic [Ports*Ports-1:0] offers, first_grants;
  logic [Ports*Ports-1:0] first_accepts;  // by input
  ports_t matched_inputs, matched_outputs, chosen;

  // The tests for zero do not change the result. They let a simulator skip idle ports.
  always_comb begin
    grant_o = '0;
    first_grants = '0;
    first_accepts = '0;
    matched_inputs = '0;
    matched_outputs = '0;
    for (int iteration = 0; iteration < Iterations; iteration++) begin
      offers = '0;
      for (int out = 0; out < Ports; out++) begin
        chosen = nearest(request_i[out*Ports+:Ports] & ~matched_inputs,
                         grant_pointers[out*PortBits+:PortBits]);
        if (chosen != '0 && !matched_outputs[out] && IterationBits'(iteration) < iterations_i) begin
          for (int in = 0; in < Ports; in++) offers[in*Ports+out] = chosen[in];
        end
      end
      for (int in = 0; in < Ports; in++) begin
        chosen = nearest(offers[in*Ports+:Ports], accept_pointers_q[in*PortBits+:PortBits]);
        matched_outputs = matched_outputs | chosen;
        if (iteration == 0) first_accepts[in*Ports+:Ports] = chosen;
        if (chosen != '0) begin
          matched_inputs[in] = 1'b1;
          for (int out = 0; out < Ports; out++) if (chosen[out]) grant_o[out*Ports+in] = 1'b1;
        end
      end
      if (iteration == 0) first_grants = grant_o;
    end
  end

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    logic [PortBits-1:0] pointers_q[Lanes];
    logic [SizeBits-1:0] turns_q[Lanes];  // bytes sent in this turn by the input at the pointer
    logic [Lanes-1:0] written_q;
    logic [LaneBits-1:0] lane;
    logic [SumBits-1:0] bytes, so_far;
    ports_t granted, accepted;
    port_t pointer, winner;
    logic stays;

    assign lane = lane_i[port*LaneBits+:LaneBits];
    assign pointer = written_q[lane] ? pointers_q[lane] : '0;
    assign grant_pointers[port*PortBits+:PortBits] = pointer;
    assign granted = first_grants[port*Ports+:Ports];
    assign accepted = first_accepts[port*Ports+:Ports];
    assign winner = index_of(granted);
    assign bytes = SumBits'(bytes_i[port*SizeBits+:SizeBits]);
    assign so_far = bytes + (written_q[lane] && winner == pointer ? SumBits'(turns_q[lane]) : '0);
    assign stays = so_far + bytes <= SumBits'(turn_bytes_i);

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        written_q <= '0;
        accept_pointers_q[port*PortBits+:PortBits] <= '0;
      end else if (commit_i) begin
        if (accepted != '0) accept_pointers_q[port*PortBits+:PortBits] <= after(index_of(accepted));
        if (granted != '0) begin
          written_q[lane] <= 1'b1;
          pointers_q[lane] <= stays ? winner : after(winner);
          turns_q[lane] <= stays ? SizeBits'(so_far) : '0;
        end
      end
    end
  end

`ifndef SYNTHESIS
  function automatic logic is_matching(input logic [Ports*Ports-1:0] grants);
    ports_t row, taken;
    is_matching = 1'b1;
    taken = '0;
    for (int out = 0; out < Ports; out++) begin
      row = grants[out*Ports+:Ports];
      if ((row & (taken | (row - 1'b1))) != '0) is_matching = 1'b0;
      taken = taken | row;
    end
  endfunction

  always_ff @(posedge clk_i) begin
    if (rst_ni && commit_i && matched_inputs != '0) begin
      begin : grants_were_requested
        assert ((grant_o & ~request_i) == '0);
      end
      begin : grants_are_matching
        assert (is_matching(grant_o));
      end
    end
  end
`endif
endmodule
