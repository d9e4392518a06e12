// Credit flow control for one port of pipelined_switch. Incoming and outgoing flow-control packets
// are registered. packet_switch describes the link's pins.
//
// While an outgoing update waits to be accepted, its lane stays fixed but its counts keep following
// the port's counters. So an update that has waited for the wire is not stale.
module pipelined_credits #(
    parameter  int Lanes     = 2,
    parameter  int LaneCells = 256,
    parameter  int SizeBits  = 7,
    localparam int LaneBits  = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input logic clk_i,
    input logic rst_ni,

    // A packet arrives (see pipelined_lookup). It is released when its last cell leaves the input's
    // buffer.
    input  logic                arrives_i,
    input  logic [LaneBits-1:0] arrival_lane_i,
    input  logic [SizeBits-1:0] arrival_cells_i,
    output logic                overrun_o,
    input  logic                release_i,
    input  logic [LaneBits-1:0] release_lane_i,
    input  logic [SizeBits-1:0] release_cells_i,
    output logic [        19:0] held_cells_o,

    // A packet goes out; see pipelined_output.
    output logic [Lanes*12-1:0] credits_o,
    input  logic                starts_i,
    input  logic [LaneBits-1:0] start_lane_i,
    input  logic [SizeBits-1:0] start_cells_i,
    input  logic                leaves_i,
    input  logic [LaneBits-1:0] leaving_lane_i,
    input  logic [SizeBits-1:0] leaving_cells_i,

    input logic                rx_credit_valid_i,
    input logic [LaneBits-1:0] rx_credit_lane_i,
    input logic [        11:0] rx_credit_sent_i,
    input logic [        11:0] rx_credit_limit_i,

    input  logic                tx_credit_ready_i,
    output logic                tx_credit_valid_o,
    output logic [LaneBits-1:0] tx_credit_lane_o,
    output logic [        11:0] tx_credit_sent_o,
    output logic [        11:0] tx_credit_limit_o
);
  logic update_valid_q;
  logic [LaneBits-1:0] update_lane_q;
  logic [11:0] update_sent_q, update_limit_q;

  always_ff @(posedge clk_i) begin
    update_valid_q <= rst_ni && rx_credit_valid_i;
    if (rx_credit_valid_i) begin
      update_lane_q <= rx_credit_lane_i;
      {update_sent_q, update_limit_q} <= {rx_credit_sent_i, rx_credit_limit_i};
    end
  end

  logic [Lanes-1:0] overruns, is_untold;
  logic [Lanes*12-1:0] limits, blocks_out;
  logic [Lanes*16-1:0] free_cells;

  assign overrun_o = overruns != '0;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    // An update counts only the packets that have reached the pins, not those that are only chosen.
    logic [11:0] unused_chosen, out_q;
    logic updates, starts, releases, has_changed, is_told, was_untold_q;

    assign updates  = update_valid_q && update_lane_q == LaneBits'(lane);
    assign starts   = starts_i && start_lane_i == LaneBits'(lane);
    assign releases = release_i && release_lane_i == LaneBits'(lane);

    credit_sender sender (
        .clk_i,
        .rst_ni,
        .send_i(starts),
        .send_blocks_i(12'(start_cells_i)),
        .update_i(updates),
        .update_limit_i(update_limit_q),
        .credits_o(credits_o[lane*12+:12]),
        .blocks_sent_o(unused_chosen)
    );

    // advertise_i is always high, so has_news_o means that the limit changed at the last edge.
    credit_receiver receiver (
        .clk_i,
        .rst_ni,
        .buffer_blocks_i(16'(LaneCells)),
        .receive_i(arrives_i && arrival_lane_i == LaneBits'(lane)),
        .receive_blocks_i(12'(arrival_cells_i)),
        .overrun_o(overruns[lane]),
        .release_i(releases),
        .release_blocks_i(12'(release_cells_i)),
        .update_i(updates),
        .update_sent_i(update_sent_q),
        .advertise_i(1'b1),
        .limit_o(limits[lane*12+:12]),
        .has_news_o(has_changed),
        .free_blocks_o(free_cells[lane*16+:16])
    );

    assign is_told = tx_credit_valid_o && tx_credit_ready_i && tx_credit_lane_o == LaneBits'(lane);
    assign is_untold[lane] = has_changed || (was_untold_q && !is_told);
    assign blocks_out[lane*12+:12] =
        leaves_i && leaving_lane_i == LaneBits'(lane) ? out_q + 12'(leaving_cells_i) : out_q;

    always_ff @(posedge clk_i) begin
      was_untold_q <= rst_ni && is_untold[lane];
      out_q <= rst_ni ? blocks_out[lane*12+:12] : '0;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        begin : packet_has_credits
          assert (!starts || 12'(start_cells_i) <= credits_o[lane*12+:12]);
        end
        begin : released_cells_were_held
          assert (!releases || 32'(free_cells[lane*16+:16]) + 32'(release_cells_i) <= LaneCells);
        end
      end
    end
`endif
  end

  logic [LaneBits-1:0] next_lane, offered_lane;
  logic [19:0] held_cells;
  logic is_waiting;

  assign is_waiting   = tx_credit_valid_o && !tx_credit_ready_i;
  assign offered_lane = is_waiting ? tx_credit_lane_o : next_lane;

  round_robin #(
      .Count(Lanes)
  ) turns (
      .clk_i,
      .rst_ni,
      .request_i(is_untold),
      .choice_o (next_lane),
      .serve_i  (!is_waiting && is_untold != '0)
  );

  always_comb begin
    held_cells = 20'(Lanes * LaneCells);
    for (int lane = 0; lane < Lanes; lane++) held_cells = held_cells - 20'(free_cells[lane*16+:16]);
  end

  always_ff @(posedge clk_i) begin
    tx_credit_valid_o <= rst_ni && is_untold != '0;
    tx_credit_lane_o <= offered_lane;
    tx_credit_sent_o <= blocks_out[offered_lane*12+:12];
    tx_credit_limit_o <= limits[offered_lane*12+:12];
    held_cells_o <= rst_ni ? held_cells : '0;
  end

  handshake_check #(
      .Bits(LaneBits)
  ) offer_check (
      .clk_i,
      .rst_ni,
      .valid_i(tx_credit_valid_o),
      .ready_i(tx_credit_ready_i),
      .data_i (tx_credit_lane_o)
  );
endmodule
