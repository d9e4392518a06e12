// Combines two vectors element by element. It accepts one pair per cycle, and has the result three
// cycles later. The whole pipeline stalls while a result is not accepted.
//
// Elements are little-endian. Integers are signed, and their sums wrap. The bitwise operations
// ignore the format. float_adder and float_extremum describe the floating-point rules.
module reduction_alu #(
    parameter int Words = 2  // 32-bit words in a vector
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                operands_valid_i,
    output logic                operands_ready_o,
    input  logic [         1:0] format_i,          // int32, float32, bfloat16, float16
    input  logic [         2:0] operation_i,       // sum, min, max, and, or, xor
    input  logic [32*Words-1:0] a_i,
    input  logic [32*Words-1:0] b_i,

    output logic                result_valid_o,
    input  logic                result_ready_i,
    output logic [32*Words-1:0] result_o
);
  localparam logic [1:0] Int32 = 0, Float32 = 1, Bfloat16 = 2, Float16 = 3;
  localparam logic [2:0] Sum = 0, Min = 1, Max = 2, And = 3, Or = 4;
  localparam int Bits = 32 * Words;

  logic advances;
  assign advances = !result_valid_o || result_ready_i;
  assign operands_ready_o = advances;

  // One vector per format. Only the floating-point sums need three stages. All other results are
  // computed in the first stage, and then delayed.
  logic [4*Bits-1:0] sums, extrema;
  logic [Bits-1:0] integer_sums, early, early_q, delayed_q;

  for (genvar word = 0; word < Words; word++) begin : gen_integer
    logic signed [31:0] a, b;
    assign a = a_i[32*word+:32];
    assign b = b_i[32*word+:32];
    assign integer_sums[32*word+:32] = a + b;
    assign extrema[32*word+:32] = (a > b) == (operation_i == Max) ? a : b;
  end
  assign sums[0+:Bits] = delayed_q;

  for (genvar format = 32'(Float32); format <= 32'(Float16); format++) begin : gen_format
    localparam int ElementBits = format == 32'(Float32) ? 32 : 16;
    localparam int ExponentBits = format <= 32'(Bfloat16) ? 8 : 5;

    for (genvar low = 0; low < Bits; low += ElementBits) begin : gen_element
      float_adder #(
          .ExponentBits(ExponentBits),
          .FractionBits(ElementBits - ExponentBits - 1)
      ) adder (
          .clk_i,
          .enable_i(advances),
          .a_i(a_i[low+:ElementBits]),
          .b_i(b_i[low+:ElementBits]),
          .sum_o(sums[format*Bits+low+:ElementBits])
      );
      float_extremum #(
          .ExponentBits(ExponentBits),
          .FractionBits(ElementBits - ExponentBits - 1)
      ) extremum (
          .wants_greater_i(operation_i == Max),
          .a_i(a_i[low+:ElementBits]),
          .b_i(b_i[low+:ElementBits]),
          .result_o(extrema[format*Bits+low+:ElementBits])
      );
    end
  end

  always_comb begin
    case (operation_i)
      Sum: early = integer_sums;
      Min, Max: early = extrema[format_i*Bits+:Bits];
      And: early = a_i & b_i;
      Or: early = a_i | b_i;
      default: early = a_i ^ b_i;
    endcase
  end

  logic [1:0] valid_q;  // by stage
  logic [1:0] early_source_q, delayed_source_q;  // which of `sums` is the result

  always_ff @(posedge clk_i) begin
    if (advances) begin
      early_q <= early;
      delayed_q <= early_q;
      early_source_q <= operation_i == Sum ? format_i : Int32;
      delayed_source_q <= early_source_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q <= '0;
      result_valid_o <= 1'b0;
      result_o <= '0;
    end else if (advances) begin
      valid_q <= {valid_q[0], operands_valid_i};
      result_valid_o <= valid_q[1];
      if (valid_q[1]) result_o <= sums[delayed_source_q*Bits+:Bits];
    end
  end

`ifndef SYNTHESIS
  logic [Bits-1:0] offered_q;
  logic [1:0] owed_q;  // pairs accepted minus results delivered
  logic was_refused_q;

  always_ff @(posedge clk_i) begin
    was_refused_q <= rst_ni && !advances;
    if (!advances) offered_q <= result_o;
    if (!rst_ni) begin
      owed_q <= '0;
    end else begin
      owed_q <= owed_q + 2'(operands_valid_i && operands_ready_o) -
          2'(result_valid_o && result_ready_i);
      begin : none_is_lost
        assert (owed_q == 2'(valid_q[0]) + 2'(valid_q[1]) + 2'(result_valid_o));
      end
      if (was_refused_q) begin : result_is_held
        assert (result_valid_o && result_o == offered_q);
      end
    end
  end
`endif
endmodule
