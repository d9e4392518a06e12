// One register stage on an AXI-Stream, for the tutorial in docs/learning/tutorial.md.
// It is correct but slow on purpose, and the tutorial makes it faster.
module register_stage #(
    parameter int Bytes = 64
) (
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic [8*Bytes-1:0] s_axis_tdata_i,
    input  logic [  Bytes-1:0] s_axis_tkeep_i,
    input  logic               s_axis_tlast_i,
    input  logic               s_axis_tvalid_i,
    output logic               s_axis_tready_o,
    output logic [8*Bytes-1:0] m_axis_tdata_o,
    output logic [  Bytes-1:0] m_axis_tkeep_o,
    output logic               m_axis_tlast_o,
    output logic               m_axis_tvalid_o,
    input  logic               m_axis_tready_i
);
  logic full_q;

  assign s_axis_tready_o = !full_q;
  assign m_axis_tvalid_o = full_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      full_q <= 1'b0;
    end else if (s_axis_tvalid_i && s_axis_tready_o) begin
      full_q         <= 1'b1;
      m_axis_tdata_o <= s_axis_tdata_i;
      m_axis_tkeep_o <= s_axis_tkeep_i;
      m_axis_tlast_o <= s_axis_tlast_i;
    end else if (m_axis_tready_i) begin
      full_q <= 1'b0;
    end
  end
endmodule
