// Makes megabytes of C++ that are quick to compile, since nearly all of those bytes are comments.
`define FILLER $c(`COMMENT)  // of 20,000 B, which CMake defines
// 1 if the C++ is compiled with optimisation, and 0 if not.
`define IS_OPTIMISED $c1("[] { int one = 1; return __builtin_constant_p(one); }()")

module large_design #(
    parameter int Stages = 1
) (
    input  logic        clk,
    input  logic [31:0] value_i,
    output logic [31:0] value_o,
    output logic [31:0] sum_o,
    output logic        start_is_optimised_o,
    output logic        cycle_is_optimised_o
);
  // Stage n adds n, a cycle later.
  for (genvar n = 0; n <= Stages; n++) begin : g
    logic [31:0] value;
    if (n == 0) begin : first
      assign value = value_i;
    end else begin : later
      initial begin
        value = 0;
        `FILLER;
      end
      always @(posedge clk) begin
        value <= g[n-1].value + n;
        `FILLER;
      end
    end
  end
  assign value_o = g[Stages].value;

  initial begin
    sum_o = 0;
    for (int i = 0; i < 32; i++) begin
      for (int j = 0; j < 32; j++) begin
        sum_o += i * j;
        `FILLER;
      end
    end
  end

  initial start_is_optimised_o = `IS_OPTIMISED;
  always @(posedge clk) cycle_is_optimised_o <= `IS_OPTIMISED;
endmodule
