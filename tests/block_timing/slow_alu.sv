// Adds 32-bit integers. It is ready once every period_i cycles, and has a latency of 100 cycles.
module slow_alu #(
    parameter int Words = 1
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    input  logic [        31:0] period_i,
    input  logic                operands_valid_i,
    output logic                operands_ready_o,
    /* verilator lint_off UNUSEDSIGNAL */  // it has one operation, and its results are always taken
    input  logic [         1:0] format_i,
    input  logic [         2:0] operation_i,
    input  logic                result_ready_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [32*Words-1:0] a_i,
    input  logic [32*Words-1:0] b_i,
    output logic                result_valid_o,
    output logic [32*Words-1:0] result_o
);
  localparam int Depth = 100;

  logic [32*Words:0] line_q[Depth];
  logic [6:0] place_q;
  logic [31:0] count_q;

  assign operands_ready_o = count_q + 1 == period_i;
  assign {result_valid_o, result_o} = line_q[place_q];

  always_ff @(posedge clk_i) begin
    line_q[place_q] <= {operands_valid_i && operands_ready_o, a_i + b_i};
    place_q <= !rst_ni || place_q == 7'(Depth - 1) ? '0 : place_q + 1'b1;
    count_q <= !rst_ni || operands_ready_o ? '0 : count_q + 1;
  end
endmodule
