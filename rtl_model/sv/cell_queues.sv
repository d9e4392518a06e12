// A cell allocator, with FIFO queues that are linked lists of its cells. It manages only cell
// addresses, and the caller keeps the payload memory. It accepts one push and one pop in every
// cycle, on any queues.
//
// No memory needs clearing after a reset. Cells that were never used are allocated from a counter,
// and freed cells are kept on a stack.
module cell_queues #(
    parameter  int Cells     = 16,
    parameter  int Queues    = 4,
    localparam int CellBits  = Cells > 1 ? $clog2(Cells) : 1,
    localparam int QueueBits = Queues > 1 ? $clog2(Queues) : 1,
    localparam int CountBits = $clog2(Cells + 1)
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    // Appends the cell push_cell_o to a queue. A push is ignored if no cell is free.
    input  logic                 push_i,
    input  logic [QueueBits-1:0] push_queue_i,
    output logic [ CellBits-1:0] push_cell_o,
    // Frees the cell pop_cell_o, which is the queue's head. A pop is ignored if the queue is empty.
    input  logic                 pop_i,
    input  logic [QueueBits-1:0] pop_queue_i,
    output logic [ CellBits-1:0] pop_cell_o,
    output logic [   Queues-1:0] has_cells_o,
    output logic [CountBits-1:0] free_cells_o
);
  logic [CellBits-1:0] next_q[Cells];
  logic [CellBits-1:0] stack_q[Cells];
  logic [CellBits-1:0] head_q[Queues];
  logic [CellBits-1:0] tail_q[Queues];
  logic [CountBits-1:0] ever_used_q, stacked_q, left_stacked;
  logic [CellBits-1:0] push_tail;
  logic pushes, pops, pops_last, reuses, appends;

  assign free_cells_o = CountBits'(Cells) - ever_used_q + stacked_q;
  assign reuses = stacked_q != '0;
  assign push_cell_o = reuses ? stack_q[CellBits'(stacked_q-1'b1)] : CellBits'(ever_used_q);
  assign pop_cell_o = has_cells_o[pop_queue_i] ? head_q[pop_queue_i] : '0;

  assign pushes = push_i && free_cells_o != '0;
  assign pops = pop_i && has_cells_o[pop_queue_i];
  assign pops_last = pops && pop_cell_o == tail_q[pop_queue_i];
  assign appends = has_cells_o[push_queue_i] && !(pops_last && pop_queue_i == push_queue_i);
  assign push_tail = tail_q[push_queue_i];
  assign left_stacked = stacked_q - CountBits'(pushes && reuses);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      ever_used_q <= '0;
      stacked_q   <= '0;
      has_cells_o <= '0;
    end else begin
      ever_used_q <= ever_used_q + CountBits'(pushes && !reuses);
      stacked_q   <= left_stacked + CountBits'(pops);
      if (pops_last) has_cells_o[pop_queue_i] <= 1'b0;
      if (pushes) has_cells_o[push_queue_i] <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (pops) stack_q[CellBits'(left_stacked)] <= pop_cell_o;
    if (pushes && appends) next_q[push_tail] <= push_cell_o;
    if (pushes) tail_q[push_queue_i] <= push_cell_o;
  end

  // If both writes go to one queue, the push wins. They have a block of their own, because some
  // versions of Verilator would otherwise reverse them: see cmake/check_write_order.cmake.
  always_ff @(posedge clk_i) begin
    if (pops) head_q[pop_queue_i] <= next_q[pop_cell_o];
    if (pushes && !appends) head_q[push_queue_i] <= push_cell_o;
  end

`ifdef FORMAL
  // `held_q` records which cells each queue holds, as seen from the ports alone. The linked lists
  // must hold exactly those cells. Together with the free cells, they must contain every cell once.
  logic [Queues*Cells-1:0] held_q, listed;
  logic [Cells-1:0] seen;
  logic [CellBits-1:0] at;
  logic [CountBits-1:0] held_count;
  logic is_walking, is_sound;

  always_ff @(posedge clk_i) begin
    for (int queue = 0; queue < Queues; queue++) begin
      for (int c = 0; c < Cells; c++) begin
        if (pops && pop_queue_i == QueueBits'(queue) && pop_cell_o == CellBits'(c))
          held_q[queue*Cells+c] <= 1'b0;
        if (pushes && push_queue_i == QueueBits'(queue) && push_cell_o == CellBits'(c))
          held_q[queue*Cells+c] <= 1'b1;
      end
    end
    if (!rst_ni) held_q <= '0;
  end

  always_comb begin
    listed = '0;
    seen = '0;
    held_count = '0;
    is_sound = ever_used_q <= CountBits'(Cells) && stacked_q <= ever_used_q;
    for (int c = 0; c < Cells; c++) seen[c] = CountBits'(c) >= ever_used_q;
    for (int depth = 0; depth < Cells; depth++) begin
      at = stack_q[depth];
      if (CountBits'(depth) < stacked_q) begin
        is_sound = is_sound && !seen[at];
        seen = seen | Cells'(1) << at;
      end
    end
    for (int queue = 0; queue < Queues; queue++) begin
      at = head_q[queue];
      is_walking = has_cells_o[queue];
      for (int step = 0; step < Cells; step++) begin
        if (is_walking) begin
          is_sound = is_sound && !seen[at];
          seen = seen | Cells'(1) << at;
          listed[queue*Cells+:Cells] = listed[queue*Cells+:Cells] | Cells'(1) << at;
          held_count = held_count + 1'b1;
        end
        is_walking = is_walking && at != tail_q[queue];
        at = next_q[at];
      end
      is_sound = is_sound && !is_walking;
    end
  end

  always_comb begin
    if (rst_ni) begin
      assert (is_sound && listed == held_q);
      // No cell is lost.
      assert (&seen && free_cells_o + held_count == CountBits'(Cells));
      for (int queue = 0; queue < Queues; queue++) begin
        // No cell is allocated twice, and a cell is popped only from the queue that holds it.
        if (pushes) assert (!held_q[queue*Cells+32'(push_cell_o)]);
        if (pops && pop_queue_i == QueueBits'(queue)) assert (held_q[queue*Cells+32'(pop_cell_o)]);
      end
    end
  end
`endif

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : counts_fit_pool
        assert (32'(ever_used_q) < Cells + 1 && stacked_q <= ever_used_q);
      end
      begin : taken_cells_are_queued
        assert ((stacked_q == ever_used_q) == (has_cells_o == '0));
      end
      if (pushes && pops) begin : cell_is_not_shared
        assert (push_cell_o != pop_cell_o);
      end
    end
  end
`endif
endmodule
