// Asserts the rule of a ready/valid channel: once valid is high, it stays high and the data stays
// stable until ready is high. The module synthesizes to no logic.
module handshake_check #(
    parameter int Bits = 1
) (
    input logic            clk_i,
    input logic            rst_ni,
    input logic            valid_i,
    input logic            ready_i,
    input logic [Bits-1:0] data_i
);
`ifndef SYNTHESIS
  logic was_refused_q;
  logic [Bits-1:0] offered_q;

  always_ff @(posedge clk_i) begin
    was_refused_q <= rst_ni && valid_i && !ready_i;
    if (valid_i && !ready_i) offered_q <= data_i;
    if (rst_ni && was_refused_q) begin : offer_is_held
      assert (valid_i && data_i == offered_q);
    end
  end
`endif
endmodule
