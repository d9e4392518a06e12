// Forwards XGMII with a delay of one cycle. It flips a bit in data word number `corrupt_word`,
// counted from 1.
module xgmii_repeater (
    input  logic        clk,
    input  logic        rst,
    input  logic [31:0] corrupt_word,
    input  logic [63:0] xgmii_rxd,
    input  logic [ 7:0] xgmii_rxc,
    output logic [63:0] xgmii_txd,
    output logic [ 7:0] xgmii_txc
);
  logic [31:0] words;

  always_ff @(posedge clk) begin
    words <= rst ? 1 : words + 32'(xgmii_rxc == 0);
    xgmii_txd <= xgmii_rxd ^ 64'(xgmii_rxc == 0 && words == corrupt_word);
    xgmii_txc <= xgmii_rxc;
  end
endmodule
