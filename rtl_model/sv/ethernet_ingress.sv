// One input of shared_buffer_switch. It parses each frame, and keeps the frame in a ring buffer of
// cells until it has been copied to the shared memory or dropped. The ring has one bank for each
// beat of a cell, so a whole cell can be read in one cycle.
module ethernet_ingress #(
    parameter  int CellBeats  = 4,
    parameter  int FrameCells = 36,
    parameter  int RingCells  = 64,
    localparam int RingBits   = $clog2(RingCells)
) (
    input logic clk_i,
    input logic rst_ni,
    input logic enable_i,

    input  logic         tvalid_i,
    output logic         tready_o,
    input  logic [511:0] tdata_i,
    input  logic [ 63:0] tkeep_i,
    input  logic         tlast_i,
    input  logic         tuser_i,

    // The description of each complete frame in the ring, oldest first; see frame_parser.
    output logic        frame_valid_o,
    input  logic        frame_ready_i,
    output logic [67:0] frame_o,  // the parser's outputs from kind_o to hash_o, concatenated

    output logic         pause_valid_o,
    output logic [  7:0] pause_enabled_o,
    output logic [127:0] pause_quanta_o,

    // A read addresses a cell of the oldest frame, which is on cell_o one cycle later. free_i frees
    // that frame, so that the next frame becomes the oldest.
    input  logic                     read_i,
    input  logic [     RingBits-1:0] read_offset_i,
    output logic [CellBeats*512-1:0] cell_o,
    input  logic                     free_i,
    input  logic [     RingBits-1:0] free_cells_i
);
  localparam int BeatBits = $clog2(FrameCells * CellBeats);
  localparam logic [1:0] Pause = 1;

  logic takes, can_parse, is_described, can_queue, is_ecn_capable;
  logic [BeatBits-1:0] beat;
  logic [1:0] kind;
  logic [13:0] bytes;
  logic [2:0] frame_priority;
  logic [31:0] destination;
  logic [15:0] hash;

  assign takes = tvalid_i && tready_o;
  assign pause_valid_o = is_described && kind == Pause;

  frame_parser #(
      .FrameBeats(FrameCells * CellBeats)
  ) parser (
      .clk_i,
      .rst_ni,
      .beat_valid_i(takes),
      .beat_ready_o(can_parse),
      .beat_data_i(tdata_i[335:0]),
      .beat_keep_i(tkeep_i),
      .beat_is_last_i(tlast_i),
      .beat_is_bad_i(tuser_i),
      .beat_index_o(beat),
      .frame_valid_o(is_described),
      .frame_ready_i(can_queue),
      .kind_o(kind),
      .bytes_o(bytes),
      .priority_o(frame_priority),
      .is_ecn_capable_o(is_ecn_capable),
      .destination_o(destination),
      .hash_o(hash),
      .pause_enabled_o,
      .pause_quanta_o
  );

  // Each frame takes at least one cell of the ring, so this FIFO cannot fill.
  ram_fifo #(
      .Words(RingCells),
      .Bits (68)
  ) frames (
      .clk_i,
      .rst_ni,
      .in_valid_i(is_described),
      .in_ready_o(can_queue),
      .in_data_i({kind, bytes, frame_priority, is_ecn_capable, destination, hash}),
      .out_valid_o(frame_valid_o),
      .out_ready_i(frame_ready_i),
      .out_data_o(frame_o)
  );

  // newest_q is the first cell of the arriving frame, and oldest_q that of the oldest frame.
  logic [RingBits-1:0] newest_q, oldest_q, write_cell, cells_used;

  assign write_cell = newest_q + RingBits'(32'(beat) / CellBeats);
  assign cells_used = write_cell - oldest_q;

  for (genvar bank = 0; bank < CellBeats; bank++) begin : gen_bank
    ram #(
        .Words(RingCells),
        .Bits (512)
    ) ring (
        .clk_i,
        .write_i(takes && 32'(beat) % CellBeats == bank),
        .write_address_i(write_cell),
        .write_data_i(tdata_i),
        .read_i,
        .read_address_i(oldest_q + read_offset_i),
        .read_data_o(cell_o[bank*512+:512])
    );
  end

  // tready_o is registered, so it must fall while there is still room for one more beat.
  always_ff @(posedge clk_i) begin
    if (takes && tlast_i) newest_q <= write_cell + 1'b1;
    if (free_i) oldest_q <= oldest_q + free_cells_i;
    tready_o <= enable_i && 32'(cells_used) < RingCells - 2;
    if (!rst_ni) {newest_q, oldest_q, tready_o} <= '0;
  end

  handshake_check #(
      .Bits(65)
  ) input_check (
      .clk_i,
      .rst_ni,
      .valid_i(tvalid_i),
      .ready_i(tready_o),
      .data_i ({tlast_i, tkeep_i})
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin : parser_keeps_up
      assert (can_parse && can_queue);
    end
    if (rst_ni && free_i) begin : freed_cells_are_held
      assert (free_cells_i <= newest_q - oldest_q);
    end
  end
`endif
endmodule
