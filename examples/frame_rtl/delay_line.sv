// Delays an AXI-Stream by a fixed number of cycles. The whole delay line stalls while the beat at
// its output is not accepted.
module delay_line #(
    parameter int BYTES  = 64,
    parameter int CYCLES = 25
) (
    input  logic               clk,
    input  logic               rst,
    input  logic [8*BYTES-1:0] s_axis_tdata,
    input  logic [  BYTES-1:0] s_axis_tkeep,
    input  logic               s_axis_tlast,
    input  logic               s_axis_tvalid,
    output logic               s_axis_tready,
    output logic [8*BYTES-1:0] m_axis_tdata,
    output logic [  BYTES-1:0] m_axis_tkeep,
    output logic               m_axis_tlast,
    output logic               m_axis_tvalid,
    input  logic               m_axis_tready
);
  localparam int PlaceBits = $clog2(CYCLES + 1);

  logic [    9*BYTES:0] beats[2**PlaceBits];
  logic [   CYCLES-1:0] valid;
  logic [PlaceBits-1:0] place;

  assign s_axis_tready = m_axis_tready || !m_axis_tvalid;
  assign m_axis_tvalid = valid[CYCLES-1];
  assign {m_axis_tlast, m_axis_tkeep, m_axis_tdata} = beats[PlaceBits'(place-PlaceBits'(CYCLES))];

  always_ff @(posedge clk) begin
    if (rst) begin
      valid <= '0;
      place <= '0;
    end else if (s_axis_tready) begin
      beats[place] <= {s_axis_tlast, s_axis_tkeep, s_axis_tdata};
      valid <= CYCLES'({valid, s_axis_tvalid});
      place <= place + 1;
    end
  end
endmodule
