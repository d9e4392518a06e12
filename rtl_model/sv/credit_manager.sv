// InfiniBand credit flow control for one port: a sender and a receiver for each virtual lane. There
// are five kinds of request: send, receive, release, update and advertise. Each names its lane, and
// all five may come in one cycle. credit_sender and credit_receiver describe the requests.
module credit_manager #(
    parameter  int Lanes       = 2,
    parameter  int CounterBits = 12,
    parameter  int BufferBits  = 16,
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input  logic                         clk_i,
    input  logic                         rst_ni,
    input  logic [       BufferBits-1:0] buffer_blocks_i,  // the size of each lane's buffer
    input  logic                         send_i,
    input  logic [         LaneBits-1:0] send_lane_i,
    input  logic [      CounterBits-1:0] send_blocks_i,
    output logic [Lanes*CounterBits-1:0] credits_o,
    input  logic                         receive_i,
    input  logic [         LaneBits-1:0] receive_lane_i,
    input  logic [      CounterBits-1:0] receive_blocks_i,
    output logic                         overrun_o,
    input  logic                         release_i,
    input  logic [         LaneBits-1:0] release_lane_i,
    input  logic [      CounterBits-1:0] release_blocks_i,
    output logic [ Lanes*BufferBits-1:0] free_blocks_o,
    // A flow-control packet from the peer.
    input  logic                         update_i,
    input  logic [         LaneBits-1:0] update_lane_i,
    input  logic [      CounterBits-1:0] update_limit_i,
    input  logic [      CounterBits-1:0] update_sent_i,
    // A flow-control packet to the peer. It carries its lane's limit_o and blocks_sent_o.
    input  logic                         advertise_i,
    input  logic [         LaneBits-1:0] advertise_lane_i,
    output logic [Lanes*CounterBits-1:0] limit_o,
    output logic [Lanes*CounterBits-1:0] blocks_sent_o,
    output logic [            Lanes-1:0] has_news_o
);
  logic [Lanes-1:0] overruns;

  assign overrun_o = |overruns;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    credit_sender #(
        .CounterBits(CounterBits)
    ) sender (
        .clk_i,
        .rst_ni,
        .send_i(send_i && send_lane_i == LaneBits'(lane)),
        .send_blocks_i,
        .update_i(update_i && update_lane_i == LaneBits'(lane)),
        .update_limit_i,
        .credits_o(credits_o[lane*CounterBits+:CounterBits]),
        .blocks_sent_o(blocks_sent_o[lane*CounterBits+:CounterBits])
    );

    credit_receiver #(
        .CounterBits(CounterBits),
        .BufferBits (BufferBits)
    ) receiver (
        .clk_i,
        .rst_ni,
        .buffer_blocks_i,
        .receive_i(receive_i && receive_lane_i == LaneBits'(lane)),
        .receive_blocks_i,
        .overrun_o(overruns[lane]),
        .release_i(release_i && release_lane_i == LaneBits'(lane)),
        .release_blocks_i,
        .update_i(update_i && update_lane_i == LaneBits'(lane)),
        .update_sent_i,
        .advertise_i(advertise_i && advertise_lane_i == LaneBits'(lane)),
        .limit_o(limit_o[lane*CounterBits+:CounterBits]),
        .has_news_o(has_news_o[lane]),
        .free_blocks_o(free_blocks_o[lane*BufferBits+:BufferBits])
    );
  end
endmodule
