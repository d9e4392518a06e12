// Marks the first packet after every period_i cycles, whatever the queue's length. After each
// request it is not ready for rest_i cycles. Its answer is late_i cycles late.
module timed_marker (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [31:0] period_i,
    input  logic [31:0] rest_i,
    input  logic [31:0] late_i,
    /* verilator lint_off UNUSEDSIGNAL */  // a marker must have these; a timer ignores them
    input  logic [31:0] seed_i,
    input  logic [23:0] kmin_bytes_i,
    input  logic [23:0] kmax_bytes_i,
    input  logic [16:0] pmax_i,
    input  logic [16:0] thinning_i,
    input  logic [23:0] least_frame_bytes_i,
    input  logic [23:0] queue_bytes_i,
    input  logic [23:0] frame_bytes_i,
    input  logic        is_victim_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic        request_i,
    output logic        ready_o,
    output logic        valid_o,
    output logic        mark_o
);
  logic [31:0] count_q, rest_q, answer_in_q;
  logic is_due_q, takes, rings;

  assign ready_o = rest_q == '0;
  assign takes   = request_i && ready_o;
  assign rings   = count_q + 1 == period_i;
  assign valid_o = answer_in_q == 1;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {count_q, rest_q, answer_in_q, is_due_q, mark_o} <= '0;
    end else begin
      count_q <= rings ? '0 : count_q + 1;
      is_due_q <= rings || (is_due_q && !takes);
      rest_q <= takes ? rest_i : rest_q - 32'(!ready_o);
      answer_in_q <= takes ? late_i + 1 : answer_in_q - 32'(answer_in_q != '0);
      if (takes) mark_o <= is_due_q;
    end
  end
endmodule
