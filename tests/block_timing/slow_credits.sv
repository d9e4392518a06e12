// The shipped credit manager, with its outputs Lag cycles late. After each request it is not ready
// for rest_i cycles. If period_i is not 0, it offers only one update every period_i cycles.
module slow_credits #(
    parameter int Lanes = 2,
    parameter int Lag   = 0
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    input  logic [        19:0] rest_i,
    input  logic [        31:0] period_i,
    input  logic [        15:0] buffer_blocks_i,
    input  logic                send_i,
    input  logic                send_lane_i,
    input  logic [        11:0] send_blocks_i,
    input  logic                receive_i,
    input  logic                receive_lane_i,
    input  logic [        11:0] receive_blocks_i,
    input  logic                release_i,
    input  logic                release_lane_i,
    input  logic [        11:0] release_blocks_i,
    input  logic                update_i,
    input  logic                update_lane_i,
    input  logic [        11:0] update_limit_i,
    input  logic [        11:0] update_sent_i,
    input  logic                advertise_i,
    input  logic                advertise_lane_i,
    output logic                ready_o,
    output logic [Lanes*12-1:0] credits_o,
    output logic                overrun_o,
    output logic [Lanes*12-1:0] limit_o,
    output logic [Lanes*12-1:0] blocks_sent_o,
    output logic [   Lanes-1:0] has_news_o
);
  logic [Lanes*12-1:0] credits, limit, blocks_sent;
  logic [Lanes*16-1:0] unused_free_blocks;
  logic [Lanes-1:0] has_news;
  logic [Lanes*37:0] outputs, line_q[Lag+1];
  logic [19:0] rest_q;
  logic [31:0] count_q;
  logic overrun, may_offer_q, rings;
  int place_q;

  credit_manager #(
      .Lanes(Lanes)
  ) manager (
      .send_i(send_i && ready_o),
      .receive_i(receive_i && ready_o),
      .release_i(release_i && ready_o),
      .update_i(update_i && ready_o),
      .advertise_i(advertise_i && ready_o),
      .credits_o(credits),
      .overrun_o(overrun),
      .free_blocks_o(unused_free_blocks),
      .limit_o(limit),
      .blocks_sent_o(blocks_sent),
      .has_news_o(has_news),
      .*
  );

  assign ready_o = rest_q == '0;
  assign rings = count_q + 1 == period_i;
  assign outputs = {
    credits, overrun, limit, blocks_sent, may_offer_q || period_i == '0 ? has_news : Lanes'(0)
  };
  assign {credits_o, overrun_o, limit_o, blocks_sent_o, has_news_o} =
      Lag == 0 ? outputs : line_q[place_q];

  always_ff @(posedge clk_i) begin
    line_q[place_q] <= outputs;
    if (!rst_ni) begin
      {place_q, rest_q, count_q, may_offer_q} <= '0;
    end else begin
      place_q <= place_q + 1 >= Lag ? 0 : place_q + 1;
      count_q <= rings ? '0 : count_q + 1;
      may_offer_q <= rings || (may_offer_q && !advertise_i);
      if (!ready_o) rest_q <= rest_q - 1'b1;
      else if (send_i || receive_i || release_i || update_i || advertise_i) rest_q <= rest_i;
    end
  end
endmodule
