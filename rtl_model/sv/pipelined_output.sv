// One output of pipelined_switch. It has a buffer for each lane behind the crossbar, chooses among
// the lanes that have credit, and sets FECN marks.
//
//     choose -> read and mark -> tx
//
// While the MAC is not ready, the first two stages fill and then stall. So the next packet is
// chosen up to two beats before the previous packet has left.
module pipelined_output #(
    parameter  int Lanes       = 2,
    parameter  int PacketCells = 65,
    parameter  int OutputCells = 64,
    parameter  int CountBits   = 14,
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings; see packet_switch.
    input logic [        31:0] seed_i,
    input logic [SizeBits-1:0] largest_cells_i,
    input logic [        19:0] kmin_bytes_i,
    input logic [        19:0] kmax_bytes_i,
    input logic [        16:0] pmax_i,
    input logic [        16:0] thinning_i,
    input logic                marks_victims_i,

    // From the crossbar: a packet was granted at the last edge, and its cells follow. has_room_o
    // does not count that packet yet, so a single-cell packet may be followed at once by another
    // grant.
    output logic [   Lanes-1:0] has_room_o,
    input  logic                stage_i,
    input  logic [LaneBits-1:0] stage_lane_i,
    input  logic [SizeBits-1:0] stage_cells_i,
    input  logic                write_i,
    input  logic [LaneBits-1:0] write_lane_i,
    input  logic [       511:0] write_data_i,

    // Per lane: the cells in the whole switch that wait for this output, and the credits.
    input logic [Lanes*CountBits-1:0] bound_cells_i,
    input logic [       Lanes*12-1:0] credits_i,

    // A packet is chosen at this edge, and takes its credits.
    output logic                starts_o,
    output logic [LaneBits-1:0] start_lane_o,
    output logic [SizeBits-1:0] start_cells_o,

    // A packet's first beat goes to the pins at this edge.
    output logic                leaves_o,
    output logic [LaneBits-1:0] leaving_lane_o,
    output logic [SizeBits-1:0] leaving_cells_o,

    input  logic         tx_ready_i,
    output logic         tx_valid_o,
    output logic         tx_first_o,
    output logic [511:0] tx_data_o
);
  // A lane may hold its limit plus one packet. Its ring also holds the packet that is being sent.
  localparam int MaxStaged = OutputCells + PacketCells;
  localparam int RingBits = $clog2(MaxStaged + PacketCells + 1);
  localparam int AddressBits = $clog2(Lanes) + RingBits;
  localparam int OpcodeBit = 8 * 8, FecnBit = 8 * 12 + 7;
  localparam logic [7:0] ReadRequest = 8'h0C, Acknowledge = 8'h11, Notification = 8'h80;

  logic chosen_valid_q, chosen_ready, fetched_valid_q, fetched_ready, chooses, fetches, sends;

  assign chosen_ready = !chosen_valid_q || fetched_ready;
  assign fetched_ready = !fetched_valid_q || tx_ready_i;
  assign fetches = chosen_valid_q && fetched_ready;
  assign sends = fetched_valid_q && tx_ready_i;

  always_ff @(posedge clk_i) begin
    chosen_valid_q <= rst_ni && (chooses || !chosen_ready);
    fetched_valid_q <= rst_ni && (chosen_valid_q || !fetched_ready);
    tx_valid_o <= rst_ni && sends;
  end

  // Choose.
  logic [Lanes-1:0] has_cell, may_start, is_victim;
  logic [Lanes*SizeBits-1:0] head_cells;
  logic [Lanes*RingBits-1:0] write_places, read_places;
  logic [Lanes*CountBits-1:0] cells_behind;
  logic [LaneBits-1:0] lane, chosen_lane_q;
  logic [SizeBits-1:0] chosen_cells_q, cells_taken_q;
  logic is_sending;

  for (genvar index = 0; index < Lanes; index++) begin : gen_lane
    logic [RingBits-1:0] write_q, read_q, staged_q, with_joining, staged;
    logic [SizeBits-1:0] cells;
    logic stages, starts, writes, has_size, has_size_room, has_room_q;

    assign stages = stage_i && stage_lane_i == LaneBits'(index);
    assign starts = starts_o && start_lane_o == LaneBits'(index);
    assign writes = write_i && write_lane_i == LaneBits'(index);

    ram_fifo #(
        .Words(OutputCells + 1),
        .Bits (SizeBits)
    ) sizes (
        .clk_i,
        .rst_ni,
        .in_valid_i(stages),
        .in_ready_o(has_size_room),
        .in_data_i(stage_cells_i),
        .out_valid_o(has_size),
        .out_ready_i(starts),
        .out_data_o(cells)
    );

    assign with_joining = staged_q + (stages ? RingBits'(stage_cells_i) : '0);
    assign staged = starts ? with_joining - RingBits'(cells) : with_joining;
    assign has_room_o[index] = has_room_q;
    assign has_cell[index] = write_q != read_q;
    assign may_start[index] = has_size && has_cell[index] && 12'(cells) <= credits_i[index*12+:12];
    assign is_victim[index] = credits_i[index*12+:12] < 12'(largest_cells_i) && !marks_victims_i;
    assign head_cells[index*SizeBits+:SizeBits] = cells;
    assign write_places[index*RingBits+:RingBits] = write_q;
    assign read_places[index*RingBits+:RingBits] = read_q;
    assign cells_behind[index*CountBits+:CountBits] =
        bound_cells_i[index*CountBits+:CountBits] - CountBits'(cells);

    always_ff @(posedge clk_i) begin
      has_room_q <= !rst_ni || staged < RingBits'(OutputCells);
      staged_q <= rst_ni ? staged : '0;
      write_q <= rst_ni ? write_q + RingBits'(writes) : '0;
      if (!rst_ni) read_q <= '0;
      else if (chooses && lane == LaneBits'(index)) read_q <= read_q + 1'b1;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        begin : grant_has_a_place
          assert (has_size_room || !stages);
        end
        begin : lane_is_within_its_limit
          assert (32'(staged_q) <= MaxStaged);
        end
        begin : ring_has_room
          assert (!writes || write_q + 1'b1 != read_q);
        end
      end
    end
`endif
  end

  round_robin #(
      .Count(Lanes)
  ) turns (
      .clk_i,
      .rst_ni,
      .request_i(may_start),
      .choice_o (start_lane_o),
      .serve_i  (starts_o)
  );

  assign is_sending = cells_taken_q != chosen_cells_q;
  assign starts_o = chosen_ready && !is_sending && may_start != '0;
  assign start_cells_o = head_cells[start_lane_o*SizeBits+:SizeBits];
  assign lane = is_sending ? chosen_lane_q : start_lane_o;
  assign chooses = is_sending ? chosen_ready && has_cell[chosen_lane_q] : starts_o;

  logic [AddressBits-1:0] chosen_address_q;
  logic [CountBits-1:0] cells_behind_q;
  logic chosen_first_q, is_victim_q;

  always_ff @(posedge clk_i) begin
    if (chooses) begin
      chosen_first_q <= !is_sending;
      chosen_address_q <= AddressBits'({lane, read_places[lane*RingBits+:RingBits]});
      cells_taken_q <= is_sending ? cells_taken_q + 1'b1 : SizeBits'(1);
    end
    if (starts_o) begin
      {chosen_lane_q, chosen_cells_q} <= {start_lane_o, start_cells_o};
      cells_behind_q <= cells_behind[start_lane_o*CountBits+:CountBits];
      is_victim_q <= is_victim[start_lane_o];
    end
    if (!rst_ni) {cells_taken_q, chosen_cells_q} <= '0;
  end

  // Read and mark. The marker's answer lasts one cycle, so it is saved if the beat has to wait.
  logic [511:0] data;
  logic is_answered, marks, was_answered_q, was_marked_q, is_first, is_marked;

  ram #(
      .Words(Lanes << RingBits),
      .Bits (512)
  ) memory (
      .clk_i,
      .write_i,
      .write_address_i(AddressBits'({write_lane_i, write_places[write_lane_i*RingBits+:RingBits]})),
      .write_data_i,
      .read_i(fetches),
      .read_address_i(chosen_address_q),
      .read_data_o(data)
  );

  ecn_marker #(
      .QueueBits(CountBits + 6)
  ) marker (
      .clk_i,
      .rst_ni,
      .seed_i,
      .kmin_bytes_i,
      .kmax_bytes_i,
      .pmax_i,
      .thinning_i,
      .least_frame_bytes_i('0),
      .request_i(fetches && chosen_first_q),
      .queue_bytes_i({cells_behind_q, 6'd0}),
      .frame_bytes_i('0),
      .is_victim_i(is_victim_q),
      .valid_o(is_answered),
      .mark_o(marks)
  );

  assign is_first  = is_answered || was_answered_q;
  assign is_marked = marks || was_marked_q;
  assign leaves_o  = sends && is_first;

  always_ff @(posedge clk_i) begin
    {was_answered_q, was_marked_q} <= rst_ni && !tx_ready_i ? {is_first, is_marked} : '0;
    if (fetches) {leaving_lane_o, leaving_cells_o} <= {chosen_lane_q, chosen_cells_q};
  end

  // Send. The mark is applied only to a data packet.
  logic [7:0] opcode;
  logic is_data;

  assign opcode  = data[OpcodeBit+:8];
  assign is_data = opcode != ReadRequest && opcode != Acknowledge && opcode != Notification;

  always_ff @(posedge clk_i) begin
    tx_first_o <= rst_ni && leaves_o;
    if (sends) tx_data_o <= data | 512'(is_marked && is_data) << FecnBit;
  end

  handshake_check #(
      .Bits(1 + AddressBits)
  ) chosen_check (
      .clk_i,
      .rst_ni,
      .valid_i(chosen_valid_q),
      .ready_i(fetched_ready),
      .data_i ({chosen_first_q, chosen_address_q})
  );

  handshake_check #(
      .Bits(2 + 8)
  ) fetched_check (
      .clk_i,
      .rst_ni,
      .valid_i(fetched_valid_q),
      .ready_i(tx_ready_i),
      .data_i ({is_first, is_marked, opcode})
  );
endmodule
