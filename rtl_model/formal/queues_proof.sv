// linked_queues loses no cell and gives none out twice, whatever is pushed and popped. Each pop
// gives a cell of its own queue. The properties look only at its ports.
module queues_proof #(
    parameter  int Cells     = 4,
    parameter  int Queues    = 2,
    localparam int CellBits  = $clog2(Cells),
    localparam int QueueBits = $clog2(Queues)
) (
    input logic                 clk_i,
    input logic                 push_i,
    input logic [QueueBits-1:0] push_queue_i,
    input logic                 pop_i,
    input logic [QueueBits-1:0] pop_queue_i
);
  logic has_started_q = 1'b0;
  logic is_ready, pushes, pops, is_pushed, is_popped;
  logic [CellBits-1:0] pushed_cell, popped_cell, total;
  logic [Queues*CellBits-1:0] lengths_q = '0;
  logic [2*QueueBits-1:0] push_queues_q = '0, pop_queues_q = '0;  // of the last two cycles
  logic [1:0] recent_pushes_q = '0;
  logic [2:0] recent_pops_q = '0;
  logic [Cells-1:0] is_held_q = '0;
  logic [Cells*QueueBits-1:0] owners_q = '0;

  assign pushes = has_started_q && push_i && is_ready;
  assign pops = has_started_q && pop_i && lengths_q[pop_queue_i*CellBits+:CellBits] != '0;

  linked_queues #(
      .Cells (Cells),
      .Queues(Queues)
  ) queues (
      .clk_i,
      .rst_ni(has_started_q),
      .push_valid_i(push_i),
      .push_ready_o(is_ready),
      .push_queue_i,
      .pushed_valid_o(is_pushed),
      .pushed_cell_o(pushed_cell),
      .pop_valid_i(pops),
      .pop_queue_i,
      .popped_valid_o(is_popped),
      .popped_cell_o(popped_cell)
  );

  always_comb begin
    total = '0;
    for (int queue = 0; queue < Queues; queue++) total = total + lengths_q[queue*CellBits+:CellBits];
  end

  always_ff @(posedge clk_i) begin
    has_started_q <= 1'b1;
    push_queues_q <= {push_queues_q[QueueBits-1:0], push_queue_i};
    pop_queues_q <= {pop_queues_q[QueueBits-1:0], pop_queue_i};
    recent_pushes_q <= {recent_pushes_q[0], pushes};
    recent_pops_q <= {recent_pops_q[1:0], pops};
    for (int queue = 0; queue < Queues; queue++) begin
      lengths_q[queue*CellBits+:CellBits] <= lengths_q[queue*CellBits+:CellBits] +
          CellBits'(pushes && 32'(push_queue_i) == queue) -
          CellBits'(pops && 32'(pop_queue_i) == queue);
    end
    for (int c = 0; c < Cells; c++) begin
      if (has_started_q && is_popped && 32'(popped_cell) == c) is_held_q[c] <= 1'b0;
      if (has_started_q && is_pushed && 32'(pushed_cell) == c) begin
        is_held_q[c] <= 1'b1;
        owners_q[c*QueueBits+:QueueBits] <= push_queues_q[QueueBits+:QueueBits];
      end
    end
  end

  always_comb begin
    if (has_started_q) begin
      assert (is_pushed == recent_pushes_q[1] && is_popped == recent_pops_q[1]);
      // No cell is shared.
      if (is_pushed) assert (32'(pushed_cell) < Cells && !is_held_q[pushed_cell]);
      if (is_popped)
        assert (32'(popped_cell) < Cells && is_held_q[popped_cell] &&
                owners_q[popped_cell*QueueBits+:QueueBits] == pop_queues_q[QueueBits+:QueueBits]);
      // None is lost: once the last pop's cell is back, it refuses a push only when it is full.
      if (recent_pops_q == '0) assert (is_ready == (32'(total) != Cells - Queues));
    end
  end
endmodule
