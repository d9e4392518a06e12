// One output of shared_buffer_switch. It chooses a queue, fetches the packet's cells from the
// shared memory, and sends them as beats. It also sends and obeys the port's PFC frames.
//
// Once a packet has been chosen, a pause cannot stop it and no other packet can overtake it. So the
// module chooses as late as it can: when only lookahead_bytes_i are left to send. Set that to the
// bytes that the link sends during one fetch.
module ethernet_egress #(
    parameter int CellBeats = 4,
    parameter int CountBits = 15,
    parameter int SizeBits  = 6,
    parameter int ClaimBits = 1
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings; see port_scheduler and pfc.
    input logic [ 63:0] outranked_by_i,
    input logic [159:0] quanta_i,
    input logic [ 11:0] lookahead_bytes_i,
    input logic [ 47:0] address_i,  // the port's MAC address, with the first byte highest
    input logic [ 23:0] pause_quantum_i,
    input logic [ 15:0] pause_quanta_i,
    input logic [ 23:0] refresh_cycles_i,

    input  logic                 enqueue_i,
    input  logic [          2:0] enqueue_priority_i,
    input  logic [ SizeBits-1:0] enqueue_cells_i,
    output logic [CountBits-1:0] queued_cells_o,

    // The priorities that this port's input wants paused, and a PFC frame that the port has
    // received.
    input  logic [  7:0] wanted_i,
    input  logic         pause_valid_i,
    input  logic [  7:0] pause_enabled_i,
    input  logic [127:0] pause_quanta_received_i,
    output logic         is_paused_o,
    output logic         has_sent_pause_o,

    // A fetch asks for the next cell of a queue. The first fetch of a packet returns the packet's
    // size, and then the cell.
    output logic                     fetch_valid_o,
    input  logic                     fetch_ready_i,
    output logic [              2:0] fetch_priority_o,
    output logic                     fetch_is_first_o,
    output logic [    CountBits-1:0] fetch_queue_cells_o,
    input  logic                     size_valid_i,
    input  logic [             13:0] size_bytes_i,
    input  logic [     SizeBits-1:0] size_cells_i,
    input  logic                     cell_valid_i,
    input  logic [CellBeats*512-1:0] cell_i,
    input  logic [             13:0] cell_frame_bytes_i,
    input  logic [    ClaimBits-1:0] cell_claim_i,

    // A packet's claim is released when the packet's last beat has been accepted.
    output logic                 release_valid_o,
    input  logic                 release_ready_i,
    output logic [ClaimBits-1:0] release_claim_o,

    output logic         tvalid_o,
    input  logic         tready_i,
    output logic [511:0] tdata_o,
    output logic [ 63:0] tkeep_o,
    output logic         tlast_o
);
  // The maximum number of cells being fetched or sent, and of packets waiting for their release.
  localparam int Depth = 8;
  localparam int WireOverheadBytes = 24;  // the preamble, FCS and gap
  localparam int PauseFrameBytes = 60;

  // Flow control. The pause timers are loaded one priority per cycle.
  logic [7:0] paused, to_load_q, frame_enabled;
  logic [127:0] received_quanta_q, frame_quanta;
  logic [2:0] load_priority;
  logic has_pause_frame, sends_pause, unused_is_pausing;
  logic [23:0] unused_refresh_left;
  logic [191:0] unused_pause_left;

  always_comb begin
    load_priority = '0;
    for (int p = 7; p >= 0; p--) if (to_load_q[p]) load_priority = 3'(p);
  end

  always_ff @(posedge clk_i) begin
    to_load_q <= to_load_q & to_load_q - 1'b1;
    if (pause_valid_i) begin
      to_load_q <= to_load_q & to_load_q - 1'b1 | pause_enabled_i;
      for (int p = 0; p < 8; p++) begin
        if (pause_enabled_i[p]) received_quanta_q[16*p+:16] <= pause_quanta_received_i[16*p+:16];
      end
    end
    is_paused_o <= paused != '0;
    has_sent_pause_o <= sends_pause;
    if (!rst_ni) {to_load_q, is_paused_o, has_sent_pause_o} <= '0;
  end

  pfc #(
      .Priorities(8),
      .TickBits  (24)
  ) flow_control (
      .clk_i,
      .rst_ni,
      .elapsed_i(24'd1),
      .quantum_i(pause_quantum_i),
      .pause_quanta_i,
      .refresh_ticks_i(refresh_cycles_i),
      .wanted_i,
      .has_frame_o(has_pause_frame),
      .frame_enabled_o(frame_enabled),
      .frame_quanta_o(frame_quanta),
      .take_frame_i(sends_pause),
      .is_pausing_o(unused_is_pausing),
      .refresh_left_o(unused_refresh_left),
      .load_i(to_load_q != '0),
      .load_priority_i(load_priority),
      .load_quanta_i(received_quanta_q[16*load_priority+:16]),
      .paused_o(paused),
      .pause_left_o(unused_pause_left)
  );

  function automatic logic [511:0] pause_frame(logic [47:0] source, logic [7:0] enabled,
                                               logic [127:0] quanta);
    logic [143:0] header;
    header = {48'h01_80_C2_00_00_01, source, 16'h8808, 16'h0101, 8'h00, enabled};
    pause_frame = '0;
    for (int at = 0; at < 18; at++) pause_frame[8*at+:8] = header[8*(17-at)+:8];
    for (int p = 0; p < 8; p++) pause_frame[144+16*p+:16] = {quanta[16*p+:8], quanta[16*p+8+:8]};
  endfunction

  // Choose and fetch.
  logic [SizeBits-1:0] cells_to_fetch_q;
  logic [14:0] unsent_bytes_q;  // wire bytes left to send of all chosen packets
  logic [6:0] beat_wire_bytes_q;
  logic [3:0] cells_q, packets_q;
  logic fetches, is_cell_done, is_taken, has_cell_room;

  assign has_cell_room = 32'(cells_q) != Depth;
  assign fetch_valid_o = fetch_is_first_o || (cells_to_fetch_q != '0 && has_cell_room);
  assign fetches = fetch_valid_o && fetch_ready_i;
  assign is_taken = tvalid_o && tready_i;

  port_scheduler #(
      .CountBits(CountBits),
      .SizeBits(SizeBits),
      .QuantumBits(20)
  ) scheduler (
      .clk_i,
      .rst_ni,
      .outranked_by_i,
      .quanta_i,
      .enqueue_i,
      .enqueue_priority_i,
      .enqueue_cells_i,
      .paused_i(paused),
      .may_choose_i(cells_to_fetch_q == '0 && has_cell_room && 32'(packets_q) != Depth &&
                    unsent_bytes_q <= 15'(lookahead_bytes_i)),
      .choice_valid_o(fetch_is_first_o),
      .choice_ready_i(fetch_ready_i),
      .priority_o(fetch_priority_o),
      .queue_cells_o(fetch_queue_cells_o),
      .size_valid_i,
      .size_bytes_i,
      .size_cells_i,
      .port_cells_o(queued_cells_o)
  );

  always_ff @(posedge clk_i) begin
    if (size_valid_i) cells_to_fetch_q <= SizeBits'((32'(size_bytes_i) - 1) / (64 * CellBeats));
    else if (fetches && !fetch_is_first_o) cells_to_fetch_q <= cells_to_fetch_q - 1'b1;
    unsent_bytes_q <= unsent_bytes_q - (is_taken ? 15'(beat_wire_bytes_q) : '0) +
        (size_valid_i ? 15'(size_bytes_i) + 15'(WireOverheadBytes) : '0);
    cells_q <= cells_q + 4'(fetches) - 4'(is_cell_done);
    packets_q <= packets_q + 4'(size_valid_i) - 4'(release_valid_o && release_ready_i);
    if (!rst_ni) {cells_to_fetch_q, unsent_bytes_q, cells_q, packets_q} <= '0;
  end

  // Send.
  logic [CellBeats*512-1:0] cell_data;
  logic [ClaimBits-1:0] claim, ending_claim_q;
  logic [13:0] frame_bytes, last_byte;
  logic [7:0] beat_q;
  logic has_cell, can_take_cell, can_release, is_free, is_last, sends_beat, ends_packet_q;

  ram_fifo #(
      .Words(Depth),
      .Bits (CellBeats * 512 + 14 + ClaimBits)
  ) cells (
      .clk_i,
      .rst_ni,
      .in_valid_i(cell_valid_i),
      .in_ready_o(can_take_cell),
      .in_data_i({cell_claim_i, cell_frame_bytes_i, cell_i}),
      .out_valid_o(has_cell),
      .out_ready_i(is_cell_done),
      .out_data_o({claim, frame_bytes, cell_data})
  );

  assign last_byte = frame_bytes - 1'b1;
  assign is_last = beat_q == last_byte[13:6];
  assign is_free = !tvalid_o || tready_i;
  assign sends_pause = is_free && beat_q == '0 && has_pause_frame;
  assign sends_beat = is_free && has_cell && !sends_pause;
  assign is_cell_done = sends_beat && (is_last || 32'(beat_q) % CellBeats == CellBeats - 1);

  always_ff @(posedge clk_i) begin
    if (is_free) {tvalid_o, ends_packet_q} <= {sends_pause || sends_beat, sends_beat && is_last};
    if (sends_pause) begin
      tdata_o <= pause_frame(address_i, frame_enabled, frame_quanta);
      tkeep_o <= ~({64{1'b1}} << PauseFrameBytes);
      {tlast_o, beat_wire_bytes_q} <= {1'b1, 7'd0};
    end
    if (sends_beat) begin
      for (int bank = 0; bank < CellBeats; bank++) begin
        if (32'(beat_q) % CellBeats == bank) tdata_o <= cell_data[bank*512+:512];
      end
      tkeep_o <= is_last ? {64{1'b1}} >> ~last_byte[5:0] : '1;
      tlast_o <= is_last;
      beat_wire_bytes_q <= is_last ? 7'(last_byte[5:0]) + 7'(1 + WireOverheadBytes) : 7'd64;
      beat_q <= is_last ? '0 : beat_q + 1'b1;
      ending_claim_q <= claim;
    end
    if (!rst_ni) {tvalid_o, ends_packet_q, beat_q} <= '0;
  end

  ram_fifo #(
      .Words(Depth),
      .Bits (ClaimBits)
  ) releases (
      .clk_i,
      .rst_ni,
      .in_valid_i(ends_packet_q && tready_i),
      .in_ready_o(can_release),
      .in_data_i(ending_claim_q),
      .out_valid_o(release_valid_o),
      .out_ready_i(release_ready_i),
      .out_data_o(release_claim_o)
  );

  handshake_check #(
      .Bits(4)
  ) fetch_check (
      .clk_i,
      .rst_ni,
      .valid_i(fetch_valid_o),
      .ready_i(fetch_ready_i),
      .data_i ({fetch_is_first_o, fetch_priority_o})
  );

  handshake_check #(
      .Bits(512 + 64 + 1)
  ) output_check (
      .clk_i,
      .rst_ni,
      .valid_i(tvalid_o),
      .ready_i(tready_i),
      .data_i ({tlast_o, tkeep_o, tdata_o})
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : counts_are_within_depth
        assert (32'(cells_q) <= Depth && 32'(packets_q) <= Depth);
      end
      if (cell_valid_i) begin : cell_has_room
        assert (can_take_cell);
      end
      if (ends_packet_q) begin : release_has_room
        assert (can_release);
      end
      if (is_taken) begin : sent_bytes_were_chosen
        assert (15'(beat_wire_bytes_q) <= unsent_bytes_q);
      end
    end
  end
`endif
endmodule
