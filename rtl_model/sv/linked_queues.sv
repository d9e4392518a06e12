// The pipelined queue manager: a cell allocator, with FIFO queues that are linked lists of its
// cells, all in synchronous RAM. It manages only cell addresses, and the caller keeps the cells'
// data. It accepts one push and one pop in every cycle, on any queues, and answers each two cycles
// later.
//
// Every queue ends in an empty cell. A push fills that cell, and links a new empty cell behind it.
// So only pushes write the tails and only pops write the heads, and each table needs only one write
// port. The cost is one cell per queue: after a reset, queue n holds cell n. No memory needs
// clearing.
module linked_queues #(
    parameter  int Cells     = 32,  // more than Queues
    parameter  int Queues    = 4,   // at least 2
    localparam int CellBits  = $clog2(Cells),
    localparam int QueueBits = $clog2(Queues)
) (
    input logic clk_i,
    input logic rst_ni,

    // push_ready_o is high while a cell is free. When pushed_valid_o rises, write the data to the
    // cell pushed_cell_o.
    input  logic                 push_valid_i,
    output logic                 push_ready_o,
    input  logic [QueueBits-1:0] push_queue_i,
    output logic                 pushed_valid_o,
    output logic [ CellBits-1:0] pushed_cell_o,

    // Pop only a queue that holds a cell which was pushed in an earlier cycle. When popped_valid_o
    // rises, read the data from the cell popped_cell_o. That cell is free again two cycles later.
    input  logic                 pop_valid_i,
    input  logic [QueueBits-1:0] pop_queue_i,
    output logic                 popped_valid_o,
    output logic [ CellBits-1:0] popped_cell_o
);
`ifdef FORMAL
  localparam int FreeWords = 1 << CellBits;

  logic [FreeWords*CellBits-1:0] free_words;
  logic [FreeWords-1:0] is_free_word;
  logic [Queues*CellBits-1:0] head_words, tail_words;
  logic [Cells*CellBits-1:0] link_words;
`endif

  // Free cells. Cells that were never used are allocated first, from a counter. After that, cells
  // come from the free list.
  logic [CellBits:0] fresh_q;
  logic [CellBits-1:0] returned;
  logic has_fresh, has_returned, can_return, pushes;

  assign has_fresh = 32'(fresh_q) != Cells;
  assign push_ready_o = has_fresh || has_returned;
  assign pushes = push_valid_i && push_ready_o;

  ram_fifo #(
      .Words(Cells),
      .Bits (CellBits)
  ) free_list (
`ifdef FORMAL
      .words_o(free_words),
      .is_queued_o(is_free_word),
`endif
      .clk_i,
      .rst_ni,
      .in_valid_i(popped_valid_o),
      .in_ready_o(can_return),
      .in_data_i(popped_cell_o),
      .out_valid_o(has_returned),
      .out_ready_i(push_valid_i && !has_fresh),
      .out_data_o(returned)
  );

  // A push reads its queue's tail, and in the next cycle links the new tail behind the old one.
  logic is_linking_q;
  logic [QueueBits-1:0] linking_queue_q;
  logic [CellBits-1:0] new_tail_q, stored_tail, tail;
  logic [Queues-1:0] has_stored_tail_q;

  forwarding_ram #(
      .Words(Queues),
      .Bits (CellBits)
  ) tails (
`ifdef FORMAL
      .words_o(tail_words),
`endif
      .clk_i,
      .write_i(is_linking_q),
      .write_address_i(linking_queue_q),
      .write_data_i(new_tail_q),
      .read_i(pushes),
      .read_address_i(push_queue_i),
      .read_data_o(stored_tail)
  );

  assign tail = has_stored_tail_q[linking_queue_q] ? stored_tail : CellBits'(linking_queue_q);

  always_ff @(posedge clk_i) begin
    is_linking_q   <= rst_ni && pushes;
    pushed_valid_o <= rst_ni && is_linking_q;
    if (pushes) begin
      linking_queue_q <= push_queue_i;
      new_tail_q <= has_fresh ? CellBits'(fresh_q) : returned;
      if (has_fresh) fresh_q <= fresh_q + 1'b1;
    end
    if (is_linking_q) begin
      pushed_cell_o <= tail;
      has_stored_tail_q[linking_queue_q] <= 1'b1;
    end
    if (!rst_ni) begin
      fresh_q <= (CellBits + 1)'(Queues);
      has_stored_tail_q <= '0;
      pushed_cell_o <= '0;
    end
  end

  // A pop reads its queue's head, then reads the head's link, and then stores that link as the new
  // head. If the next cycle pops the same queue, that pop takes its head directly from the link
  // memory.
  logic is_following_q, is_behind_q;
  logic [QueueBits-1:0] following_queue_q, popped_queue_q;
  logic [CellBits-1:0] stored_head, head, link;
  logic [Queues-1:0] has_stored_head_q;

  forwarding_ram #(
      .Words(Queues),
      .Bits (CellBits)
  ) heads (
`ifdef FORMAL
      .words_o(head_words),
`endif
      .clk_i,
      .write_i(popped_valid_o),
      .write_address_i(popped_queue_q),
      .write_data_i(link),
      .read_i(pop_valid_i),
      .read_address_i(pop_queue_i),
      .read_data_o(stored_head)
  );

  assign head = is_behind_q ? link :
      has_stored_head_q[following_queue_q] ? stored_head : CellBits'(following_queue_q);

  ram #(
      .Words(Cells),
      .Bits (CellBits)
  ) links (
`ifdef FORMAL
      .words_o(link_words),
`endif
      .clk_i,
      .write_i(is_linking_q),
      .write_address_i(tail),
      .write_data_i(new_tail_q),
      .read_i(is_following_q),
      .read_address_i(head),
      .read_data_o(link)
  );

  always_ff @(posedge clk_i) begin
    is_following_q <= rst_ni && pop_valid_i;
    popped_valid_o <= rst_ni && is_following_q;
    if (pop_valid_i) begin
      following_queue_q <= pop_queue_i;
      is_behind_q <= is_following_q && following_queue_q == pop_queue_i;
    end
    if (is_following_q) begin
      popped_queue_q <= following_queue_q;
      popped_cell_o  <= head;
    end
    if (popped_valid_o) has_stored_head_q[popped_queue_q] <= 1'b1;
    if (!rst_ni) begin
      has_stored_head_q <= '0;
      popped_cell_o <= '0;
    end
  end

`ifndef SYNTHESIS
  // Counts of pushes and pops per queue. Only their difference matters, so they may wrap.
  logic [Queues*CellBits-1:0] pushed_q, popped_q;

  function automatic logic [CellBits-1:0] count_of(logic [Queues*CellBits-1:0] counts,
                                                   logic [QueueBits-1:0] queue);
    count_of = counts[queue*CellBits+:CellBits];
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      pushed_q <= '0;
      popped_q <= '0;
    end else begin
      if (pushes)
        pushed_q[push_queue_i*CellBits+:CellBits] <= count_of(pushed_q, push_queue_i) + 1'b1;
      if (pop_valid_i) begin
        popped_q[pop_queue_i*CellBits+:CellBits] <= count_of(popped_q, pop_queue_i) + 1'b1;
`ifndef FORMAL
        begin : queue_has_a_cell
          assert (count_of(pushed_q, pop_queue_i) != count_of(popped_q, pop_queue_i));
        end
`endif
      end
      if (popped_valid_o) begin : free_list_has_room
        assert (can_return);
      end
    end
  end
`endif

`ifdef FORMAL
  // `held_q` records which cells each queue holds, as seen from the ports alone. The linked lists,
  // including the writes in progress, must hold exactly those cells. Together with the free cells,
  // they must contain every cell once.
  logic [Queues*Cells-1:0] held_q, held, listed;
  logic [QueueBits-1:0] pushed_queue_q;
  logic [Cells-1:0] seen;
  logic [CellBits-1:0] at, last, length;
  logic is_walking, is_sound;

  always_comb begin
    held = held_q;
    if (pushed_valid_o)
      held = held | (Queues * Cells)'(1) << pushed_queue_q * Cells + 32'(pushed_cell_o);
    if (popped_valid_o)
      held = held & ~((Queues * Cells)'(1) << popped_queue_q * Cells + 32'(popped_cell_o));
  end

  always_ff @(posedge clk_i) {pushed_queue_q, held_q} <= {linking_queue_q, rst_ni ? held : '0};

  always_comb begin
    is_sound = 32'(fresh_q) <= Cells;
    for (int c = 0; c < Cells; c++) seen[c] = c >= 32'(fresh_q);
    // Visit the free list, its output register, the cell just popped, and the cell being linked.
    for (int place = 0; place < FreeWords + 3; place++) begin
      case (place - FreeWords)
        0: {is_walking, at} = {has_returned, returned};
        1: {is_walking, at} = {popped_valid_o, popped_cell_o};
        2: {is_walking, at} = {is_linking_q, new_tail_q};
        default: begin
          is_walking = is_free_word[place%FreeWords];
          at = free_words[place%FreeWords*CellBits+:CellBits];
        end
      endcase
      if (is_walking) begin
        is_sound = is_sound && 32'(at) < Cells && !seen[at];
        seen = seen | Cells'(1) << at;
      end
    end
    listed = '0;
    for (int queue = 0; queue < Queues; queue++) begin
      at = has_stored_head_q[queue] ? head_words[queue*CellBits+:CellBits] : CellBits'(queue);
      if (popped_valid_o && 32'(popped_queue_q) == queue) at = link;
      last = has_stored_tail_q[queue] ? tail_words[queue*CellBits+:CellBits] : CellBits'(queue);
      length = CellBits'(is_linking_q && 32'(linking_queue_q) == queue) -
          CellBits'(is_following_q && 32'(following_queue_q) == queue);
      is_walking = 1'b1;
      for (int step = 0; step <= Cells - Queues; step++) begin
        if (is_walking) begin
          is_sound = is_sound && 32'(at) < Cells && !seen[at];
          seen = seen | Cells'(1) << at;
        end
        is_walking = is_walking && at != last;
        if (is_walking) begin
          listed[queue*Cells+:Cells] = listed[queue*Cells+:Cells] | Cells'(1) << at;
          length = length + 1'b1;
        end
        at = link_words[at*CellBits+:CellBits];
      end
      is_sound = is_sound && !is_walking &&
          length == count_of(pushed_q, QueueBits'(queue)) - count_of(popped_q, QueueBits'(queue));
    end
  end

  always_comb begin
    if (rst_ni) begin
      if (pop_valid_i)
        assume (count_of(pushed_q, pop_queue_i) != count_of(popped_q, pop_queue_i));
      assert (is_sound && listed == held);
      // No cell is lost.
      assert (&seen);
      for (int queue = 0; queue < Queues; queue++) begin
        // No cell is allocated twice, and a cell is popped only from the queue that holds it.
        if (pushed_valid_o) assert (!held_q[queue*Cells+32'(pushed_cell_o)]);
        if (popped_valid_o && 32'(popped_queue_q) == queue)
          assert (held_q[queue*Cells+32'(popped_cell_o)]);
      end
    end
  end
`endif
endmodule
