// Proves that a lossless priority never overflows the headroom that the formula gives. A peer sends
// packets of any size at any time to a buffer_manager, whose output may release them at any time,
// or never. Pauses go through a `pfc` block at each end of a cable, and each PFC frame may wait
// behind a full packet. The threshold, the reserve and the resume offset may have any value that
// fits their fields below.
module headroom_proof #(
    parameter int CableCycles = 2,  // each way
    parameter int PacketCells = 2  // cells of the longest packet; at most 3
) (
    input logic       clk_i,
    input logic [4:0] settings_i,
    input logic [1:0] send_cells_i,
    input logic [1:0] release_cells_i,
    input logic       is_wire_free_i
);
  localparam int CellCycles = 2;  // a cell's time on the wire
  localparam int PacketCycles = PacketCells * CellCycles;
  // The time from the arrival of the packet that causes a pause until the peer's last packet
  // starts. It covers a conflict with a release, the buffer's stages, the wait for the wire, and
  // the cable. The cable counts twice, because packets that have started must still cross it.
  localparam int WindowCycles = 1 + 3 + PacketCycles + 2 * CableCycles;
  // The headroom also holds the packet that caused the pause, and the peer's last packet.
  localparam int HeadroomCells = WindowCycles / CellCycles + 2 * PacketCells;
  localparam int SharedCells = 3, Cells = 1 + SharedCells + HeadroomCells;
  localparam logic [2:0] HeadroomFull = 4;
  localparam int CountBits = $clog2(Cells + 1);

  // The five tables of account 0 are written in turn, forever. The peer starts when all have been
  // written once.
  logic [2:0] table_q = '0;
  logic rst_n = 1'b0, is_running_q = 1'b0;
  logic [CountBits+4:0] setting;

  always_comb begin
    case (table_q)
      0: setting = {1'b1, settings_i[4], 2'b00, settings_i[3], CountBits'(settings_i[2:0])};
      1: setting = (CountBits + 5)'(settings_i[0]);
      2: setting = (CountBits + 5)'(HeadroomCells);
      3: setting = (CountBits + 5)'(settings_i[1:0]);
      default: setting = {5'b00000, {CountBits{1'b1}}};  // the queue has no threshold
    endcase
  end

  // The peer, and the cable to the switch. A packet arrives when its last cell does.
  logic [2*CableCycles-1:0] cable_q = '0;
  logic [2:0] cycles_left_q = '0;
  logic [1:0] sending_q = '0, refused_q = '0, arriving, claim_cells;
  logic is_peer_paused, starts, can_claim;

  assign starts = is_running_q && cycles_left_q <= 3'd1 && !is_peer_paused && send_cells_i != '0 &&
      32'(send_cells_i) <= PacketCells;
  assign arriving = cable_q[2*CableCycles-1-:2];
  assign claim_cells = arriving | refused_q;

  // The switch. The proof holds even if its releases do not match its claims.
  logic [2:0] verdict;
  logic [1:0] paused;
  logic has_verdict, unused_tag, unused_ready;
  logic [3*CountBits-1:0] unused_counts;

  buffer_manager #(
      .Ports(2),
      .Priorities(1),
      .Cells(Cells),
      .SizeBits(2),
      .Verdicts(4),
      .TagBits(1)
  ) buffer (
      .clk_i,
      .rst_ni(rst_n),
      .shared_cells_i(CountBits'(SharedCells)),
      .headroom_cells_i(CountBits'(HeadroomCells)),
      .trimmed_cells_i('0),
      .table_write_i(5'd1 << table_q),
      .table_index_i(1'b0),
      .table_value_i(setting),
      .claim_valid_i(claim_cells != '0),
      .claim_ready_o(can_claim),
      .claim_account_i(1'b0),
      .claim_queue_i(1'b0),
      .claim_cells_i(claim_cells),
      .claim_may_trim_i(1'b0),
      .claim_tag_i(1'b0),
      .verdict_valid_o(has_verdict),
      .verdict_ready_i(1'b1),
      .verdict_o(verdict),
      .verdict_tag_o(unused_tag),
      .release_valid_i(is_running_q && release_cells_i != '0),
      .release_ready_o(unused_ready),
      .release_account_i(1'b0),
      .release_queue_i(1'b0),
      .release_cells_i,
      .release_is_trimmed_i(1'b0),
      .paused_o(paused),
      .held_cells_o(unused_counts[0+:CountBits]),
      .peak_cells_o(unused_counts[CountBits+:CountBits]),
      .peak_headroom_o(unused_counts[2*CountBits+:CountBits])
  );

  // The two `pfc` blocks, and the cable back. A pause lasts 14 cycles, and is refreshed after 6.
  logic [2*CableCycles-1:0] cable_back_q = '0;  // {a PFC frame is present, the frame is a pause}
  logic [2:0] cycles_waited_q = '0;
  logic [1:0] has_frames, timers_paused, unused_flags[2];
  logic [31:0] quanta;
  logic [7:0] refresh_left, unused_pause_left;
  logic [21:0] unused_outputs;
  logic sends_frame;

  assign sends_frame = rst_n && has_frames[0] &&
      (is_wire_free_i || 32'(cycles_waited_q) == PacketCycles);
  assign is_peer_paused = timers_paused[1];
  assign unused_outputs = {has_frames[1], timers_paused[0], quanta[31:16], refresh_left[7:4]};

  for (genvar side = 0; side < 2; side++) begin : gen_end
    pfc #(
        .Priorities(1),
        .TickBits  (4)
    ) flow_control (
        .clk_i,
        .rst_ni(rst_n),
        .elapsed_i(4'd1),
        .quantum_i(4'd15),
        .pause_quanta_i(16'hFFFF),
        .refresh_ticks_i(4'd6),
        .wanted_i(side == 0 && paused[0]),
        .has_frame_o(has_frames[side]),
        .frame_enabled_o(unused_flags[side][0]),
        .frame_quanta_o(quanta[16*side+:16]),
        .take_frame_i(side == 0 && sends_frame),
        .is_pausing_o(unused_flags[side][1]),
        .refresh_left_o(refresh_left[4*side+:4]),
        .load_i(side == 1 && cable_back_q[2*CableCycles-1]),
        .load_priority_i(1'b0),
        .load_quanta_i({16{cable_back_q[2*CableCycles-2]}}),
        .paused_o(timers_paused[side]),
        .pause_left_o(unused_pause_left[4*side+:4])
    );
  end

  always_ff @(posedge clk_i) begin
    rst_n <= 1'b1;
    table_q <= table_q < 3'd4 ? table_q + 1'b1 : '0;
    if (table_q == 3'd4) is_running_q <= 1'b1;
    cable_q <= (2 * CableCycles)'({cable_q, cycles_left_q == 3'd1 ? sending_q : 2'd0});
    if (starts) {sending_q, cycles_left_q} <= {send_cells_i, 3'(32'(send_cells_i) * CellCycles)};
    else if (cycles_left_q != '0) cycles_left_q <= cycles_left_q - 1'b1;
    refused_q <= rst_n && !can_claim ? claim_cells : '0;
    cable_back_q <= (2 * CableCycles)'({cable_back_q, sends_frame, quanta[15:0] != '0});
    cycles_waited_q <= rst_n && has_frames[0] && !sends_frame ? cycles_waited_q + 1'b1 : '0;
  end

  always_comb begin
    if (rst_n) begin
      // The next two assertions only shorten the induction.
      assert (!paused[1] && refresh_left[3:0] <= 4'd6);
      assert (32'(cycles_waited_q) <= PacketCycles && 32'(cycles_left_q) <= PacketCycles);
      assert (arriving == '0 || refused_q == '0);  // the buffer keeps up with the wire
      assert (!has_verdict || verdict != HeadroomFull);
    end
  end
endmodule
