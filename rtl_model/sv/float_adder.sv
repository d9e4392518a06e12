// An IEEE 754 adder for any binary format. It has three stages: align, add, and normalise and
// round. It rounds to nearest even, supports subnormals, and returns the canonical quiet NaN for
// any NaN.
//
// The operands are sampled at an enabled clock edge. Their sum is on sum_o after the next enabled
// edge. The last stage is combinational, so the caller must register sum_o. Nothing is reset, so
// the caller must also track which results are valid.
module float_adder #(
    parameter  int ExponentBits = 8,
    parameter  int FractionBits = 23,
    localparam int Bits         = 1 + ExponentBits + FractionBits
) (
    input  logic            clk_i,
    input  logic            enable_i,
    input  logic [Bits-1:0] a_i,
    input  logic [Bits-1:0] b_i,
    output logic [Bits-1:0] sum_o
);
  // A significand includes the hidden bit at the top, and guard, round and sticky bits at the
  // bottom.
  localparam int SignificandBits = FractionBits + 4;
  localparam int SumBits = SignificandBits + 1;
  localparam logic [Bits-2:0] Infinity = {{ExponentBits{1'b1}}, {FractionBits{1'b0}}};
  localparam logic [Bits-1:0] QuietNan = {1'b0, Infinity} | Bits'(1) << (FractionBits - 1);

  // A subnormal has the same scale as the smallest normal number.
  function automatic logic [ExponentBits-1:0] scale_of(logic [ExponentBits-1:0] exponent);
    scale_of = exponent == '0 ? ExponentBits'(1) : exponent;
  endfunction

  function automatic logic [SignificandBits-1:0] significand_of(logic [Bits-2:0] magnitude);
    significand_of = {magnitude[Bits-2:FractionBits] != '0, magnitude[FractionBits-1:0], 3'b000};
  endfunction

  // Align.
  logic swaps, subtracts, sticky;
  logic [Bits-2:0] larger, smaller;
  logic [ExponentBits-1:0] distance;

  assign swaps = b_i[Bits-2:0] > a_i[Bits-2:0];
  assign subtracts = a_i[Bits-1] != b_i[Bits-1];
  assign larger = swaps ? b_i[Bits-2:0] : a_i[Bits-2:0];
  assign smaller = swaps ? a_i[Bits-2:0] : b_i[Bits-2:0];
  assign distance = scale_of(larger[Bits-2:FractionBits]) - scale_of(smaller[Bits-2:FractionBits]);
  assign sticky = (significand_of(smaller) & ~({SignificandBits{1'b1}} << distance)) != '0;

  logic aligned_sign_q, aligned_subtracts_q, aligned_is_nan_q, aligned_is_infinite_q;
  logic [ExponentBits-1:0] aligned_scale_q;
  logic [SignificandBits-1:0] larger_q, smaller_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      aligned_sign_q <= swaps ? b_i[Bits-1] : a_i[Bits-1];
      aligned_subtracts_q <= subtracts;
      aligned_is_nan_q <= larger > Infinity || (smaller == Infinity && subtracts);
      aligned_is_infinite_q <= larger == Infinity;
      aligned_scale_q <= scale_of(larger[Bits-2:FractionBits]);
      larger_q <= significand_of(larger);
      smaller_q <= significand_of(smaller) >> distance | SignificandBits'(sticky);
    end
  end

  // Add.
  logic [SumBits-1:0] total;
  logic [ExponentBits-1:0] leading_zeros;

  assign total = aligned_subtracts_q ? {1'b0, larger_q} - {1'b0, smaller_q}
                                     : {1'b0, larger_q} + {1'b0, smaller_q};

  always_comb begin
    leading_zeros = '1;  // so that a zero total ends with an exponent of zero
    for (int place = 0; place < SumBits; place++) begin
      if (total[place]) leading_zeros = ExponentBits'(SumBits - 1 - place);
    end
  end

  logic sign_q, is_nan_q, is_infinite_q;
  logic [ExponentBits-1:0] scale_q, shift_q;
  logic [SumBits-1:0] total_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sign_q <= aligned_sign_q && !(aligned_subtracts_q && total == '0);
      is_nan_q <= aligned_is_nan_q;
      is_infinite_q <= aligned_is_infinite_q;
      scale_q <= aligned_scale_q;
      shift_q <= leading_zeros < aligned_scale_q ? leading_zeros : aligned_scale_q;
      total_q <= total;
    end
  end

  // Normalise and round. The hidden bit, and any carry out of the rounding, add to the exponent.
  logic [SumBits-1:0] normal;
  logic rounds_up;
  logic [Bits-2:0] rounded;

  assign normal = total_q << shift_q;
  assign rounds_up = normal[3] && (normal[4] || normal[2:0] != '0);
  assign rounded = {scale_q - shift_q, {FractionBits{1'b0}}} + (Bits - 1)'(normal[SumBits-1:4]) +
                   (Bits - 1)'(rounds_up);
  assign sum_o = is_nan_q ? QuietNan
                          : {sign_q, is_infinite_q || rounded >= Infinity ? Infinity : rounded};
endmodule
