// Proves that credits are conserved, and that a sender which obeys them never overruns the buffer.
// This holds for any buffer size, over a cable of any length that may lose data packets and
// flow-control packets in either direction.
//
// The blocks on the cable are modelled as the difference of two running totals. The cable carries
// at most one FCTBS (the sender's total), which no packet overtakes. One FCCL (the receiver's
// limit) travels in the opposite direction.
module credits_proof #(
    parameter int CounterBits = 4,
    parameter int BufferBits  = 5
) (
    input logic                   clk_i,
    input logic                   rst_ni,
    // The events of this cycle. An amount that is larger than what is available counts as zero.
    input logic [CounterBits-1:0] send_i,
    input logic [CounterBits-1:0] leave_cable_i,
    input logic                   is_lost_i,
    input logic [CounterBits-1:0] release_i,
    input logic                   start_total_i,
    input logic                   end_total_i,
    input logic                   start_limit_i,
    input logic                   end_limit_i,
    input logic [ BufferBits-1:0] buffer_blocks_i
);
  localparam logic [BufferBits-1:0] MaxOffered = BufferBits'(1) << (CounterBits - 1);

  typedef logic [CounterBits-1:0] count_t;

  logic has_started_q = 1'b0;
  logic is_running, has_total_q, total_ends, overrun, unused_has_news;
  logic [BufferBits-1:0] buffer_blocks_q, held_q, free_blocks;
  count_t sent_q, received_q, left_cable_q, total_q, sender_limit_q, limit_on_cable_q;
  count_t credits, blocks_sent, limit, sent, left, arrived, released, offered, front, ahead;

  assign is_running = rst_ni && has_started_q;
  assign sent = send_i <= credits ? send_i : '0;
  assign front = has_total_q ? total_q : blocks_sent;
  assign ahead = front - left_cable_q;
  assign left = leave_cable_i <= ahead ? leave_cable_i : '0;
  assign arrived = is_lost_i ? '0 : left;
  assign released = BufferBits'(release_i) <= held_q ? release_i : '0;
  assign total_ends = has_total_q && end_total_i && ahead == '0;

  credit_sender #(
      .CounterBits(CounterBits)
  ) sender (
      .clk_i,
      .rst_ni(is_running),
      .send_i(sent != '0),
      .send_blocks_i(send_i),
      .update_i(end_limit_i),
      .update_limit_i(limit_on_cable_q),
      .credits_o(credits),
      .blocks_sent_o(blocks_sent)
  );

  credit_receiver #(
      .CounterBits(CounterBits),
      .BufferBits (BufferBits)
  ) receiver (
      .clk_i,
      .rst_ni(is_running),
      .buffer_blocks_i(buffer_blocks_q),
      .receive_i(arrived != '0),
      .receive_blocks_i(leave_cable_i),
      .overrun_o(overrun),
      .release_i(released != '0),
      .release_blocks_i(release_i),
      .update_i(total_ends && !is_lost_i),
      .update_sent_i(total_q),
      .advertise_i(start_limit_i),
      .limit_o(limit),
      .has_news_o(unused_has_news),
      .free_blocks_o(free_blocks)
  );

  always_ff @(posedge clk_i) begin
    has_started_q <= 1'b1;
    if (!is_running) begin
      buffer_blocks_q <= buffer_blocks_i;
      {held_q, sent_q, received_q, left_cable_q, total_q, has_total_q} <= '0;
      {limit_on_cable_q, sender_limit_q} <= '0;
    end else begin
      held_q <= held_q + BufferBits'(arrived) - BufferBits'(released);
      sent_q <= sent_q + sent;
      left_cable_q <= left_cable_q + left;
      received_q <= total_ends && !is_lost_i ? total_q : received_q + arrived;
      has_total_q <= has_total_q ? !total_ends : start_total_i;
      if (!has_total_q) total_q <= blocks_sent;
      // Replacing a limit before it arrives models its loss.
      if (start_limit_i) limit_on_cable_q <= limit;
      if (end_limit_i) sender_limit_q <= limit_on_cable_q;
    end
  end

  function automatic count_t past_received(input count_t total, input count_t received);
    past_received = total - received;
  endfunction

  assign offered = CounterBits'(free_blocks < MaxOffered ? free_blocks : MaxOffered);

  always_comb begin
    if (is_running) begin
      assert (!overrun);
      assert (blocks_sent == sent_q);
      assert (held_q <= buffer_blocks_q && free_blocks == buffer_blocks_q - held_q);
      assert (limit == received_q + offered && credits == sender_limit_q - blocks_sent);
      // The totals stay in order, so the gaps between them add up to the blocks offered. Each block
      // is in one state: lost and waiting for an FCTBS, on the cable, a credit at the sender, on
      // its way back, or not yet advertised.
      assert (past_received(left_cable_q, received_q) <= past_received(front, received_q));
      assert (past_received(front, received_q) <= past_received(blocks_sent, received_q));
      assert (past_received(blocks_sent, received_q) <= past_received(sender_limit_q, received_q));
      assert (past_received(sender_limit_q, received_q) <=
              past_received(limit_on_cable_q, received_q));
      assert (past_received(limit_on_cable_q, received_q) <= offered);
    end
  end
endmodule
