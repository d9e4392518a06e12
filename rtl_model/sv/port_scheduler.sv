// Chooses among the eight queues of an output: by strict priority between ranks, and by deficit
// round robin within a rank. A queue's balance may go negative, so the scheduler needs a packet's
// size only after it has chosen the packet. A queue is not charged while no other queue competes
// with it, and an empty queue accumulates no balance.
//
// A choice is offered one cycle after a queue becomes eligible. The next choice waits until the
// size of the chosen packet has come back.
module port_scheduler #(
    parameter int CountBits   = 15,  // width of a cell count
    parameter int SizeBits    = 6,  // width of a packet's cell count
    parameter int QuantumBits = 20   // at least 14
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings per priority: a mask of the priorities that are served before it, and its quantum in
    // bytes per round, which must not be zero.
    input logic [             63:0] outranked_by_i,
    input logic [8*QuantumBits-1:0] quanta_i,

    input logic                enqueue_i,
    input logic [         2:0] enqueue_priority_i,
    input logic [SizeBits-1:0] enqueue_cells_i,

    input logic [7:0] paused_i,
    input logic       may_choose_i,

    output logic                 choice_valid_o,
    input  logic                 choice_ready_i,
    output logic [          2:0] priority_o,
    output logic [CountBits-1:0] queue_cells_o,  // the chosen queue's depth, including the packet

    // The size of the chosen packet. It may come in any cycle after the choice was accepted.
    input logic                size_valid_i,
    input logic [        13:0] size_bytes_i,
    input logic [SizeBits-1:0] size_cells_i,

    output logic [CountBits-1:0] port_cells_o
);
  localparam int BalanceBits = QuantumBits + 1;

  logic [7:0] has_cells, is_in_debt, ready, first_rank, eligible;
  logic [8*CountBits-1:0] depths;
  logic [2:0] choice;
  logic is_busy_q, has_rival_q, has_rivals, chooses, starts_round;

  assign ready = has_cells & ~paused_i;
  assign has_rivals = (first_rank & first_rank - 1'b1) != '0;
  assign eligible = has_rivals ? first_rank & ~is_in_debt : first_rank;
  assign chooses = !is_busy_q && may_choose_i && eligible != '0;
  // Repaying a long packet's deficit may take several rounds, which pass while it is sent.
  assign starts_round = !is_busy_q && has_rivals && eligible == '0;

  for (genvar p = 0; p < 8; p++) begin : gen_queue
    logic [CountBits-1:0] depth_q;
    logic [BalanceBits-1:0] balance_q;
    logic has_cells_q, joins, leaves;

    assign depths[p*CountBits+:CountBits] = depth_q;
    assign has_cells[p] = has_cells_q;
    assign is_in_debt[p] = balance_q[BalanceBits-1];
    assign first_rank[p] = ready[p] && (ready & outranked_by_i[8*p+:8]) == '0;
    assign joins = enqueue_i && enqueue_priority_i == 3'(p);
    assign leaves = size_valid_i && priority_o == 3'(p);

    always_ff @(posedge clk_i) begin
      if (joins || leaves) begin
        depth_q <= depth_q + (joins ? CountBits'(enqueue_cells_i) : '0) -
            (leaves ? CountBits'(size_cells_i) : '0);
        has_cells_q <= joins || depth_q != CountBits'(size_cells_i);
      end
      if (leaves && has_rival_q) balance_q <= balance_q - BalanceBits'(size_bytes_i);
      else if (starts_round && first_rank[p])
        balance_q <= balance_q + BalanceBits'(quanta_i[p*QuantumBits+:QuantumBits]);
      else if (!has_cells_q && !is_in_debt[p]) balance_q <= '0;
      if (!rst_ni) {depth_q, balance_q, has_cells_q} <= '0;
    end
  end

  round_robin #(
      .Count(8)
  ) turns (
      .clk_i,
      .rst_ni,
      .request_i(eligible),
      .choice_o (choice),
      .serve_i  (chooses && has_rivals)
  );

  always_ff @(posedge clk_i) begin
    if (choice_ready_i) choice_valid_o <= 1'b0;
    if (size_valid_i) is_busy_q <= 1'b0;
    if (chooses) begin
      {choice_valid_o, is_busy_q, has_rival_q, priority_o} <= {2'b11, has_rivals, choice};
      queue_cells_o <= depths[choice*CountBits+:CountBits];
    end
    port_cells_o <= port_cells_o + (enqueue_i ? CountBits'(enqueue_cells_i) : '0) -
        (size_valid_i ? CountBits'(size_cells_i) : '0);
    if (!rst_ni) {choice_valid_o, is_busy_q, priority_o, queue_cells_o, port_cells_o} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && size_valid_i) begin
      begin : size_follows_its_choice
        assert (is_busy_q && !choice_valid_o);
      end
      begin : queue_has_the_cells
        assert (CountBits'(size_cells_i) <= queue_cells_o);
      end
    end
  end
`endif
endmodule
