// One output of packet_switch. It has a buffer for each lane behind the crossbar, chooses among the
// lanes that have credit, sets FECN marks, and measures its load for adaptive routing.
module switch_output #(
    parameter  int Ports       = 4,
    parameter  int Lanes       = 2,
    parameter  int LaneCells   = 256,
    parameter  int PacketCells = 65,
    parameter  int OutputCells = 64,
    parameter  int LevelBits   = 8,
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings; see packet_switch.
    input logic [         31:0] seed_i,
    input logic [ SizeBits-1:0] largest_cells_i,
    input logic [         19:0] kmin_bytes_i,
    input logic [         19:0] kmax_bytes_i,
    input logic [         16:0] pmax_i,
    input logic [         16:0] thinning_i,
    input logic                 marks_victims_i,
    input logic [          3:0] level_shift_i,
    input logic [LevelBits-1:0] top_level_i,

    // By input: the packets that are admitted for this output.
    input  logic [         Ports-1:0] bound_i,
    input  logic [Ports*LaneBits-1:0] bound_lane_i,
    input  logic [Ports*SizeBits-1:0] bound_cells_i,
    output logic [     LevelBits-1:0] level_o,

    // From the crossbar: a packet is granted, and its cells follow.
    output logic [   Lanes-1:0] has_room_o,
    input  logic                stage_i,
    input  logic [LaneBits-1:0] stage_lane_i,
    input  logic [SizeBits-1:0] stage_cells_i,
    input  logic                write_i,
    input  logic [LaneBits-1:0] write_lane_i,
    input  logic [       511:0] write_data_i,

    input  logic [Lanes*12-1:0] credits_i,
    output logic                starts_o,
    output logic [LaneBits-1:0] start_lane_o,
    output logic [SizeBits-1:0] start_cells_o,

    input  logic         tx_ready_i,
    output logic         tx_valid_o,
    output logic         tx_first_o,
    output logic [511:0] tx_data_o
);
  // A lane's ring holds just under the limit, one more packet, and the packet that is being sent.
  localparam int RingBits = $clog2(OutputCells + 2 * PacketCells);
  localparam int PlaceBits = $clog2(OutputCells + 1);
  localparam int CountBits = 14;  // width of a cell count; the marker's byte count has 6 bits more
  localparam int OpcodeBit = 8 * 8, FecnBit = 8 * 12 + 7;
  localparam logic [7:0] ReadRequest = 8'h0C, Acknowledge = 8'h11, Notification = 8'h80;

  if (Ports * LaneCells + OutputCells + PacketCells >= 2 ** CountBits) begin : gen_too_many_cells
    $error("what waits for one output must be less than a mebibyte");
  end

  logic [Lanes-1:0] is_ready, has_cell, is_short_of_credit;
  logic [Lanes*SizeBits-1:0] head_cells;
  logic [Lanes*RingBits-1:0] write_places, read_places;
  logic [Lanes*CountBits-1:0] bound_cells, uncredited_cells;
  logic [LaneBits-1:0] lane, lane_q;
  logic [SizeBits-1:0] cells_left_q;
  logic is_sending, reads;

  for (genvar index = 0; index < Lanes; index++) begin : gen_lane
    logic [SizeBits-1:0] sizes_q[2**PlaceBits];  // a ring of the waiting packets' sizes
    logic [PlaceBits-1:0] newest_q, oldest_q;
    logic [RingBits-1:0] write_q, read_q, staged_q;
    logic [CountBits-1:0] bound_q, arriving;
    logic [SizeBits-1:0] joining, leaving;
    logic [11:0] credits, most_credits_q;
    logic stages, starts;

    assign stages = stage_i && stage_lane_i == LaneBits'(index);
    assign starts = starts_o && start_lane_o == LaneBits'(index);
    assign joining = stages ? stage_cells_i : '0;
    assign leaving = starts ? sizes_q[oldest_q] : '0;
    assign credits = credits_i[index*12+:12];

    always_comb begin
      arriving = '0;
      for (int in = 0; in < Ports; in++) begin
        if (bound_i[in] && bound_lane_i[in*LaneBits+:LaneBits] == LaneBits'(index))
          arriving = arriving + CountBits'(bound_cells_i[in*SizeBits+:SizeBits]);
      end
    end

    assign has_room_o[index] = staged_q < RingBits'(OutputCells);
    assign has_cell[index] = write_q != read_q;
    assign is_ready[index] = has_cell[index] && 12'(sizes_q[oldest_q]) <= credits;
    assign is_short_of_credit[index] = credits < 12'(largest_cells_i);
    assign head_cells[index*SizeBits+:SizeBits] = sizes_q[oldest_q];
    assign write_places[index*RingBits+:RingBits] = write_q;
    assign read_places[index*RingBits+:RingBits] = read_q;
    assign bound_cells[index*CountBits+:CountBits] = bound_q;
    // The peer first advertises its whole buffer, so the maximum credit seen is that buffer's size.
    assign uncredited_cells[index*CountBits+:CountBits] =
        credits < most_credits_q ? CountBits'(most_credits_q) - CountBits'(credits) : '0;

    always_ff @(posedge clk_i) begin
      if (stages) sizes_q[newest_q] <= stage_cells_i;
      if (!rst_ni) begin
        {newest_q, oldest_q, write_q, read_q, staged_q, bound_q, most_credits_q} <= '0;
      end else begin
        newest_q <= newest_q + PlaceBits'(stages);
        oldest_q <= oldest_q + PlaceBits'(starts);
        write_q <= write_q + RingBits'(write_i && write_lane_i == LaneBits'(index));
        read_q <= read_q + RingBits'(reads && lane == LaneBits'(index));
        staged_q <= staged_q + RingBits'(joining) - RingBits'(leaving);
        bound_q <= bound_q + arriving - CountBits'(leaving);
        if (credits > most_credits_q) most_credits_q <= credits;
      end
    end
  end

  // Send.
  round_robin #(
      .Count(Lanes)
  ) lanes (
      .clk_i,
      .rst_ni,
      .request_i(is_ready),
      .choice_o (start_lane_o),
      .serve_i  (starts_o)
  );

  assign is_sending = cells_left_q != '0;
  assign starts_o = tx_ready_i && !is_sending && is_ready != '0;
  assign start_cells_o = head_cells[start_lane_o*SizeBits+:SizeBits];
  assign lane = is_sending ? lane_q : start_lane_o;
  assign reads = is_sending ? tx_ready_i && has_cell[lane] : starts_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) cells_left_q <= '0;
    else if (reads) cells_left_q <= (is_sending ? cells_left_q : start_cells_o) - 1'b1;
    lane_q <= lane;
    tx_valid_o <= rst_ni && reads;
  end

  localparam int AddressBits = $clog2(Lanes) + RingBits;
  logic [511:0] data;

  ram #(
      .Words(Lanes << RingBits),
      .Bits (512)
  ) memory (
      .clk_i,
      .write_i,
      .write_address_i(AddressBits'({write_lane_i, write_places[write_lane_i*RingBits+:RingBits]})),
      .write_data_i,
      .read_i(reads),
      .read_address_i(AddressBits'({lane, read_places[lane*RingBits+:RingBits]})),
      .read_data_o(data)
  );

  // Mark. The marker answers together with the first beat, whose opcode says if the packet is data.
  logic [CountBits-1:0] cells_behind;
  logic [7:0] opcode;
  logic marks, is_data;

  assign cells_behind = bound_cells[start_lane_o*CountBits+:CountBits] - CountBits'(start_cells_o);

  ecn_marker #(
      .QueueBits(20)
  ) marker (
      .clk_i,
      .rst_ni,
      .seed_i,
      .kmin_bytes_i,
      .kmax_bytes_i,
      .pmax_i,
      .thinning_i,
      .least_frame_bytes_i(20'd0),
      .request_i(starts_o),
      .queue_bytes_i({cells_behind, 6'd0}),
      .frame_bytes_i(20'd0),
      .is_victim_i(is_short_of_credit[start_lane_o] && !marks_victims_i),
      .valid_o(tx_first_o),
      .mark_o(marks)
  );

  assign opcode = data[OpcodeBit+:8];
  assign is_data = opcode != ReadRequest && opcode != Acknowledge && opcode != Notification;
  assign tx_data_o = {data[511:FecnBit+1], data[FecnBit] || (marks && is_data), data[FecnBit-1:0]};

  // The load is the cells that wait for this output, plus the cells that it has sent and whose
  // credits have not come back.
  localparam int LoadBits = CountBits + $clog2(Lanes) + 1;
  logic [LoadBits-1:0] load;

  always_comb begin
    load = '0;
    for (int index = 0; index < Lanes; index++) begin
      load = load + LoadBits'(bound_cells[index*CountBits+:CountBits]) +
          LoadBits'(uncredited_cells[index*CountBits+:CountBits]);
    end
    load = load >> level_shift_i;
  end

  always_ff @(posedge clk_i) begin
    level_o <= load < LoadBits'(top_level_i) ? LevelBits'(load) : top_level_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (stage_i) begin : packet_has_room
        assert (has_room_o[stage_lane_i]);
      end
      if (tx_first_o) begin : first_beat_is_valid
        assert (tx_valid_o);
      end
      if (starts_o) begin : packet_was_bound_here
        assert (CountBits'(start_cells_o) <= bound_cells[start_lane_o*CountBits+:CountBits]);
      end
    end
  end
`endif
endmodule
