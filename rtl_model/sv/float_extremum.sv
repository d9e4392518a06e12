// Returns the smaller or the larger of two IEEE 754 numbers, as the standard's `minimum` and
// `maximum` do: -0 is below +0, and any NaN gives the canonical quiet NaN. It is combinational.
module float_extremum #(
    parameter  int ExponentBits = 8,
    parameter  int FractionBits = 23,
    localparam int Bits         = 1 + ExponentBits + FractionBits
) (
    input  logic            wants_greater_i,
    input  logic [Bits-1:0] a_i,
    input  logic [Bits-1:0] b_i,
    output logic [Bits-1:0] result_o
);
  localparam logic [Bits-2:0] Infinity = {{ExponentBits{1'b1}}, {FractionBits{1'b0}}};
  localparam logic [Bits-1:0] QuietNan = {1'b0, Infinity} | Bits'(1) << (FractionBits - 1);

  // Maps a number to an unsigned key that sorts in the same order as the numbers.
  function automatic logic [Bits-1:0] rank_of(logic [Bits-1:0] number);
    rank_of = number[Bits-1] ? ~number : {1'b1, number[Bits-2:0]};
  endfunction

  logic has_nan, takes_a;

  assign has_nan = a_i[Bits-2:0] > Infinity || b_i[Bits-2:0] > Infinity;
  assign takes_a = (rank_of(a_i) > rank_of(b_i)) == wants_greater_i;
  assign result_o = has_nan ? QuietNan : takes_a ? a_i : b_i;
endmodule
