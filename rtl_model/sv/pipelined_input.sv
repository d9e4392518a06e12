// The buffer of one input of pipelined_switch, with a virtual output queue for each output and
// lane. A packet may start to leave while it is still arriving.
//
// The packet's size alone determines when its match ends. From the grant on, one cell is claimed at
// each edge, if that cell has arrived. The cell is on cell_data_o three edges later. So the next
// packet is matched while this packet's cells are still being looked up, and no cycle is lost.
module pipelined_input #(
    parameter  int Ports       = 4,
    parameter  int Lanes       = 2,
    parameter  int LaneCells   = 256,
    parameter  int PacketCells = 65,
    localparam int Queues      = Ports * Lanes,
    localparam int PortBits    = $clog2(Ports),
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    // A beat's data, which waits here until the beat's token has passed through pipelined_lookup.
    input  logic         beat_valid_i,
    output logic         beat_ready_o,
    input  logic [511:0] beat_data_i,

    // The tokens; see pipelined_lookup.
    input  logic                routed_valid_i,
    output logic                routed_ready_o,
    input  logic                routed_first_i,
    input  logic                is_admitted_i,
    input  logic [PortBits-1:0] routed_port_i,
    input  logic [LaneBits-1:0] routed_lane_i,
    input  logic [SizeBits-1:0] routed_cells_i,

    // The first packet of each queue, indexed by output and then by lane. head_ready_i is the
    // grant. There may be only one grant at a time, and none while a packet is crossing and holds
    // its output.
    output logic [Queues-1:0] head_valid_o,
    input  logic [Queues-1:0] head_ready_i,
    output logic              is_crossing_o,
    output logic [ Ports-1:0] holds_o,

    // The packet that was granted at the last edge.
    output logic                granted_o,
    output logic [PortBits-1:0] granted_port_o,
    output logic [LaneBits-1:0] granted_lane_o,
    output logic [SizeBits-1:0] granted_cells_o,

    // The granted packet's cells. The grant has reserved room for them, so there is no ready
    // signal.
    output logic                cell_valid_o,
    output logic                cell_last_o,
    output logic [PortBits-1:0] cell_port_o,
    output logic [LaneBits-1:0] cell_lane_o,
    output logic [SizeBits-1:0] cell_count_o,  // cells of the whole packet
    output logic [       511:0] cell_data_o
);
  // The credits keep each lane within its share, and each queue ends in an empty cell.
  localparam int Cells = Lanes * LaneCells + Queues;
  localparam int CellBits = $clog2(Cells);
  localparam int QueueBits = $clog2(Queues);
  localparam int CountBits = $clog2(LaneCells + 1);

  function automatic logic [QueueBits-1:0] queue_of(logic [PortBits-1:0] port,
                                                    logic [LaneBits-1:0] lane);
    queue_of = QueueBits'(32'(port) * Lanes + 32'(lane));
  endfunction

  // Enqueue. A packet's size goes into its queue's list of sizes. The cells after the first, which
  // are the packet's body, are counted per queue.
  logic [QueueBits-1:0] push_queue, pop_queue;
  logic [Queues*SizeBits-1:0] head_cells;
  logic [Queues-1:0] has_size_room, has_body;
  logic has_free_cell, pushes, claims_body;

  assign push_queue = queue_of(routed_port_i, routed_lane_i);
  assign pop_queue = queue_of(granted_port_o, granted_lane_o);
  assign routed_ready_o =
      !is_admitted_i || (has_free_cell && (!routed_first_i || has_size_room[push_queue]));
  assign pushes = routed_valid_i && routed_ready_o && is_admitted_i;

  for (genvar queue = 0; queue < Queues; queue++) begin : gen_queue
    logic [CountBits-1:0] body_cells_q;
    logic joins, gains, loses;

    assign joins = pushes && push_queue == QueueBits'(queue);
    assign gains = joins && !routed_first_i;
    assign loses = claims_body && pop_queue == QueueBits'(queue);
    assign has_body[queue] = body_cells_q != '0;

    ram_fifo #(
        .Words(LaneCells > 2 ? LaneCells : 2),
        .Bits (SizeBits)
    ) sizes (
        .clk_i,
        .rst_ni,
        .in_valid_i(joins && routed_first_i),
        .in_ready_o(has_size_room[queue]),
        .in_data_i(routed_cells_i),
        .out_valid_o(head_valid_o[queue]),
        .out_ready_i(head_ready_i[queue]),
        .out_data_o(head_cells[queue*SizeBits+:SizeBits])
    );

    always_ff @(posedge clk_i) begin
      if (!rst_ni) body_cells_q <= '0;
      else if (gains != loses) body_cells_q <= gains ? body_cells_q + 1'b1 : body_cells_q - 1'b1;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin : queue_is_within_its_credits
        assert (32'(body_cells_q) < LaneCells);
      end
    end
`endif
  end

  // Claim. There is at most one grant, so an OR of the queues' fields selects the granted packet.
  logic [PortBits+LaneBits+SizeBits-1:0] grant;
  logic [Ports-1:0] to_hold;
  logic [SizeBits-1:0] cells, claimed_cells_q;
  logic claimed_q, is_granted, claims_last;

  always_comb begin
    grant   = '0;
    to_hold = '0;
    for (int queue = 0; queue < Queues; queue++) begin
      cells = head_cells[queue*SizeBits+:SizeBits];
      if (head_ready_i[queue]) begin
        grant = grant | {PortBits'(queue / Lanes), LaneBits'(queue % Lanes), cells};
        to_hold[queue/Lanes] = to_hold[queue/Lanes] || cells != SizeBits'(1);
      end
    end
  end

  assign is_granted  = head_ready_i != '0;
  assign claims_body = is_crossing_o && has_body[pop_queue];
  assign claims_last = claims_body && claimed_cells_q + 1'b1 == granted_cells_o;

  always_ff @(posedge clk_i) begin
    granted_o <= rst_ni && is_granted;
    claimed_q <= rst_ni && (is_granted || claims_body);
    is_crossing_o <= rst_ni && !claims_last && (is_crossing_o || to_hold != '0);
    holds_o <= !rst_ni || claims_last ? '0 : holds_o | to_hold;
    claimed_cells_q <= is_crossing_o ? claimed_cells_q + SizeBits'(claims_body) : SizeBits'(1);
    if (!is_crossing_o) {granted_port_o, granted_lane_o, granted_cells_o} <= grant;
  end

  // linked_queues answers two cycles after a request, so the beats and the tags are delayed by two
  // cycles.
  localparam int TagBits = 1 + PortBits + LaneBits + SizeBits;
  logic [CellBits-1:0] pushed_cell, popped_cell;
  logic [TagBits-1:0] following_tag_q, popped_tag_q;
  logic [511:0] beat;
  logic [1:0] was_routed_q;
  logic pushed, popped, has_beat;

  // This FIFO holds each beat for the eight cycles that its token takes to get a cell.
  ram_fifo #(
      .Words(8),
      .Bits (512)
  ) beats (
      .clk_i,
      .rst_ni,
      .in_valid_i(beat_valid_i),
      .in_ready_o(beat_ready_o),
      .in_data_i(beat_data_i),
      .out_valid_o(has_beat),
      .out_ready_i(was_routed_q[1]),
      .out_data_o(beat)
  );

  linked_queues #(
      .Cells (Cells),
      .Queues(Queues)
  ) lists (
      .clk_i,
      .rst_ni,
      .push_valid_i(pushes),
      .push_ready_o(has_free_cell),
      .push_queue_i(push_queue),
      .pushed_valid_o(pushed),
      .pushed_cell_o(pushed_cell),
      .pop_valid_i(claimed_q),
      .pop_queue_i(pop_queue),
      .popped_valid_o(popped),
      .popped_cell_o(popped_cell)
  );

  ram #(
      .Words(Cells),
      .Bits (512)
  ) memory (
      .clk_i,
      .write_i(pushed),
      .write_address_i(pushed_cell),
      .write_data_i(beat),
      .read_i(popped),
      .read_address_i(popped_cell),
      .read_data_o(cell_data_o)
  );

  always_ff @(posedge clk_i) begin
    was_routed_q <= rst_ni ? {was_routed_q[0], routed_valid_i && routed_ready_o} : '0;
    following_tag_q <= {!is_crossing_o, granted_port_o, granted_lane_o, granted_cells_o};
    popped_tag_q <= following_tag_q;
    {cell_last_o, cell_port_o, cell_lane_o, cell_count_o} <= popped_tag_q;
    cell_valid_o <= rst_ni && popped;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : token_has_its_beat
        assert (has_beat || !was_routed_q[1]);
      end
      begin : grant_was_asked_for
        assert ((head_ready_i & ~head_valid_o) == '0);
      end
      begin : one_packet_crosses
        assert ($onehot0({head_ready_i, holds_o}));
      end
    end
  end
`endif
endmodule
