// The receiving end of one virtual lane's credit flow control. It advertises its free blocks, up to
// half of the counters' range. A larger number would look the same as a negative one after the
// counters wrap. All requests may come in the same cycle.
module credit_receiver #(
    parameter int CounterBits = 12,
    parameter int BufferBits  = 16   // at least CounterBits
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic [ BufferBits-1:0] buffer_blocks_i,   // constant after reset
    // A packet arrives. If it does not fit, overrun_o rises at once and the packet is not counted.
    input  logic                   receive_i,
    input  logic [CounterBits-1:0] receive_blocks_i,
    output logic                   overrun_o,
    // Blocks leave the buffer.
    input  logic                   release_i,
    input  logic [CounterBits-1:0] release_blocks_i,
    // The FCTBS (total blocks sent) of a flow-control packet from the peer. It restores the credit
    // of lost packets. If a packet arrives in the same cycle, the update applies after that packet.
    input  logic                   update_i,
    input  logic [CounterBits-1:0] update_sent_i,
    // A flow-control packet is sent with limit_o as its FCCL (credit limit). has_news_o is high if
    // the limit has changed since it was last advertised.
    input  logic                   advertise_i,
    output logic [CounterBits-1:0] limit_o,
    output logic                   has_news_o,
    output logic [ BufferBits-1:0] free_blocks_o
);
  localparam logic [BufferBits-1:0] MaxOffered = BufferBits'(1) << (CounterBits - 1);

  logic [BufferBits-1:0] held_q, taken, freed;
  logic [CounterBits-1:0] received_q, advertised_q, offered;

  assign free_blocks_o = buffer_blocks_i - held_q;
  assign overrun_o = receive_i && BufferBits'(receive_blocks_i) > free_blocks_o;
  assign taken = receive_i && !overrun_o ? BufferBits'(receive_blocks_i) : '0;
  assign freed = release_i ? BufferBits'(release_blocks_i) : '0;
  assign offered = CounterBits'(free_blocks_o < MaxOffered ? free_blocks_o : MaxOffered);
  assign limit_o = received_q + offered;
  assign has_news_o = limit_o != advertised_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      held_q <= '0;
      received_q <= '0;
      advertised_q <= '0;
    end else begin
      held_q <= held_q + taken - freed;
      received_q <= update_i ? update_sent_i : received_q + CounterBits'(taken);
      if (advertise_i) advertised_q <= limit_o;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : buffer_is_not_overfull
        assert (held_q <= buffer_blocks_i);
      end
      begin : buffer_holds_release
        assert (freed <= held_q + taken);
      end
    end
  end
`endif
endmodule
