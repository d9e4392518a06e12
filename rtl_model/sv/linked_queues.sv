// The queue manager: a cell allocator, and first-in first-out queues linked through its cells, all
// in synchronous RAM. It deals in addresses, and the caller keeps the cells' data. It takes a push
// and a pop in every cycle, on any queues, and answers each two cycles later.
//
// Every queue ends in an empty cell. A push fills that one and links a new one behind it. So only
// pushes touch the tails and only pops the heads, and each table needs one write port. The price is
// a cell for each queue: at first, queue n has cell n. No memory needs clearing.
module linked_queues #(
    parameter  int Cells     = 32,  // more than Queues
    parameter  int Queues    = 4,   // at least 2
    localparam int CellBits  = $clog2(Cells),
    localparam int QueueBits = $clog2(Queues)
) (
    input logic clk_i,
    input logic rst_ni,

    // It is ready while a cell is free. Write the data to pushed_cell_o when that is valid.
    input  logic                 push_valid_i,
    output logic                 push_ready_o,
    input  logic [QueueBits-1:0] push_queue_i,
    output logic                 pushed_valid_o,
    output logic [ CellBits-1:0] pushed_cell_o,

    // The queue must have a cell from an earlier cycle. Read the data from popped_cell_o when that
    // is valid. The cell is free again two cycles after that.
    input  logic                 pop_valid_i,
    input  logic [QueueBits-1:0] pop_queue_i,
    output logic                 popped_valid_o,
    output logic [ CellBits-1:0] popped_cell_o
);
  // Free cells. Those that were never used are counted off, before any that have come back.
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
      .clk_i,
      .rst_ni,
      .in_valid_i(popped_valid_o),
      .in_ready_o(can_return),
      .in_data_i(popped_cell_o),
      .out_valid_o(has_returned),
      .out_ready_i(push_valid_i && !has_fresh),
      .out_data_o(returned)
  );

  // A push reads its queue's tail, and in the next cycle links the new tail behind that.
  logic is_linking_q;
  logic [QueueBits-1:0] linking_queue_q;
  logic [CellBits-1:0] new_tail_q, stored_tail, tail;
  logic [Queues-1:0] has_stored_tail_q;

  forwarding_ram #(
      .Words(Queues),
      .Bits (CellBits)
  ) tails (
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

  // A pop reads its queue's head, then the head's link, and then stores that as the new head. The
  // pop right behind it in the same queue takes the link straight from the memory.
  logic is_following_q, is_behind_q;
  logic [QueueBits-1:0] following_queue_q, popped_queue_q;
  logic [CellBits-1:0] stored_head, head, link;
  logic [Queues-1:0] has_stored_head_q;

  forwarding_ram #(
      .Words(Queues),
      .Bits (CellBits)
  ) heads (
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
  // By queue. Only the difference of the two matters, so they may wrap.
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
      if (pushes) pushed_q[push_queue_i*CellBits+:CellBits] <= count_of(pushed_q, push_queue_i) + 1'b1;
      if (pop_valid_i) begin
        popped_q[pop_queue_i*CellBits+:CellBits] <= count_of(popped_q, pop_queue_i) + 1'b1;
        queue_has_a_cell : assert (count_of(pushed_q, pop_queue_i) != count_of(popped_q, pop_queue_i));
      end
      if (popped_valid_o) free_list_has_room : assert (can_return);
    end
  end
`endif
endmodule
