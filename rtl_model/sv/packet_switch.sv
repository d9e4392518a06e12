// A cut-through InfiniBand switch: virtual output queues at each input, an iSLIP crossbar, credits,
// static or adaptive routing, and FECN marking.
//
//     rx -> route -> admit -> arbitrate -> cross -> send and mark -> tx
//
// A beat, a cell and a credit are each 64 B. Byte n of a beat is at [8n +: 8]. In an idle switch, a
// beat that is accepted at one clock edge is on tx_data_o four edges later.
//
// The MACs are outside this module. They check and generate the CRCs, and frame the flow-control
// packets. A MAC must deliver as many beats for a packet as the packet's header says. Ports are
// flat vectors, with port 0 in the lowest bits.
module packet_switch #(
    parameter  int Ports       = 4,    // at least 2
    parameter  int Lanes       = 2,
    parameter  int LaneCells   = 256,  // the input buffer of each port and lane
    parameter  int PacketCells = 65,   // the longest packet; at most 128
    // A lane's packets may cross while fewer than this many cells wait at the output.
    parameter  int OutputCells = 64,
    parameter  int Iterations  = 2,
    parameter  int Lids        = 64,
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1),
    localparam int LevelBits   = 8
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings. ecn_marker describes those for marking. A thinning of 0 turns marking off.
    input logic [         31:0] seed_i,
    input logic [ SizeBits-1:0] largest_cells_i,  // cells of a packet at the links' MTU
    input logic [         19:0] kmin_bytes_i,
    input logic [         19:0] kmax_bytes_i,
    input logic [         16:0] pmax_i,
    input logic [         16:0] thinning_i,
    input logic [    Ports-1:0] victim_mask_i,  // ports that mark even when short of credit
    input logic [          3:0] level_shift_i,  // one level of load is 2 to this power cells
    input logic [LevelBits-1:0] top_level_i,

    // Writes the set of ports that lead to a LID. A packet takes the least loaded of those ports.
    input logic                    route_write_i,
    input logic [$clog2(Lids)-1:0] route_lid_i,
    input logic [       Ports-1:0] route_ports_i,

    // A packet is dropped if it has no route, has an invalid lane, was sent without credit, or is
    // too long. As for any lost packet, the peer's next flow-control packet restores its credits.
    input  logic [    Ports-1:0] rx_valid_i,
    input  logic [    Ports-1:0] rx_first_i,
    input  logic [Ports*512-1:0] rx_data_i,
    output logic [    Ports-1:0] rx_dropped_o,

    // Received flow-control packets. Each must keep its order among the data packets of its lane:
    // it comes in a later cycle than the first beat of the packet before it, and no later than the
    // first beat of the packet after it.
    input logic [         Ports-1:0] rx_credit_valid_i,
    input logic [Ports*LaneBits-1:0] rx_credit_lane_i,
    input logic [      Ports*12-1:0] rx_credit_sent_i,
    input logic [      Ports*12-1:0] rx_credit_limit_i,

    // tx_ready_i allows a beat in the next cycle, and the MAC must then accept that beat.
    input  logic [    Ports-1:0] tx_ready_i,
    output logic [    Ports-1:0] tx_valid_o,
    output logic [    Ports-1:0] tx_first_o,
    output logic [Ports*512-1:0] tx_data_o,

    // Flow-control packets to send. The MAC sends an accepted one after the packets whose first
    // beats it already has, and before all other packets.
    input  logic [         Ports-1:0] tx_credit_ready_i,
    output logic [         Ports-1:0] tx_credit_valid_o,
    output logic [Ports*LaneBits-1:0] tx_credit_lane_o,
    output logic [      Ports*12-1:0] tx_credit_sent_o,
    output logic [      Ports*12-1:0] tx_credit_limit_o,

    // The cells that packets hold in all input buffers.
    output logic [19:0] held_cells_o
);
  localparam int PortBits = $clog2(Ports);

  logic [Lids*Ports-1:0] routes_q;

  always_ff @(posedge clk_i) begin
    for (int lid = 0; lid < Lids; lid++) begin
      if (route_write_i && 32'(route_lid_i) == lid) routes_q[lid*Ports+:Ports] <= route_ports_i;
    end
    if (!rst_ni) routes_q <= '0;
  end

  // Signals indexed by input.
  logic [Ports-1:0] admits, grants, reads, reads_last;
  logic [Ports*LaneBits-1:0] arrival_lanes, grant_lanes;
  logic [Ports*PortBits-1:0] arrival_ports, grant_ports;
  logic [Ports*SizeBits-1:0] arrival_cells, crossing_cells;
  logic [Ports*Ports*Lanes-1:0] requests;
  logic [Ports*512-1:0] read_data;
  logic [Ports*Lanes*16-1:0] free_cells;

  // Signals indexed by output.
  logic [Ports-1:0] stages, writes;
  logic [Ports*Lanes-1:0] has_room;
  logic [Ports*LaneBits-1:0] stage_lanes, write_lanes;
  logic [Ports*SizeBits-1:0] stage_cells;
  logic [Ports*LevelBits-1:0] levels;
  logic [Ports*512-1:0] write_data;

  switch_crossbar #(
      .Ports(Ports),
      .Lanes(Lanes),
      .Iterations(Iterations),
      .SizeBits(SizeBits)
  ) crossbar (
      .clk_i,
      .rst_ni,
      .turn_cells_i(largest_cells_i),
      .request_i(requests),
      .grant_o(grants),
      .grant_port_o(grant_ports),
      .grant_lane_o(grant_lanes),
      .cells_i(crossing_cells),
      .reads_i(reads),
      .reads_last_i(reads_last),
      .data_i(read_data),
      .has_room_i(has_room),
      .stage_o(stages),
      .stage_lane_o(stage_lanes),
      .stage_cells_o(stage_cells),
      .write_o(writes),
      .write_lane_o(write_lanes),
      .write_data_o(write_data)
  );

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    logic arrives, overrun, starts, advertises;
    logic [LaneBits-1:0] crossing_lane, start_lane, news_lane;
    logic [SizeBits-1:0] start_cells;
    logic [Lanes*12-1:0] credits, limits, blocks_sent;
    logic [Lanes-1:0] has_news;
    logic [Ports-1:0] bound_here;

    switch_input #(
        .Ports(Ports),
        .Lanes(Lanes),
        .LaneCells(LaneCells),
        .PacketCells(PacketCells),
        .Lids(Lids),
        .LevelBits(LevelBits)
    ) ingress (
        .clk_i,
        .rst_ni,
        .seed_i(seed_i ^ 32'(port)),
        .routes_i(routes_q),
        .levels_i(levels),
        .rx_valid_i(rx_valid_i[port]),
        .rx_first_i(rx_first_i[port]),
        .rx_data_i(rx_data_i[port*512+:512]),
        .arrives_o(arrives),
        .arrival_lane_o(arrival_lanes[port*LaneBits+:LaneBits]),
        .arrival_cells_o(arrival_cells[port*SizeBits+:SizeBits]),
        .arrival_port_o(arrival_ports[port*PortBits+:PortBits]),
        .overrun_i(overrun),
        .dropped_o(rx_dropped_o[port]),
        .request_o(requests[port*Ports*Lanes+:Ports*Lanes]),
        .grant_i(grants[port]),
        .grant_port_i(grant_ports[port*PortBits+:PortBits]),
        .grant_lane_i(grant_lanes[port*LaneBits+:LaneBits]),
        .lane_o(crossing_lane),
        .cells_o(crossing_cells[port*SizeBits+:SizeBits]),
        .reads_o(reads[port]),
        .reads_last_o(reads_last[port]),
        .data_o(read_data[port*512+:512])
    );

    assign admits[port] = arrives && !overrun;
    for (genvar in = 0; in < Ports; in++) begin : gen_bound
      assign bound_here[in] = admits[in] && arrival_ports[in*PortBits+:PortBits] == PortBits'(port);
    end

    switch_output #(
        .Ports(Ports),
        .Lanes(Lanes),
        .LaneCells(LaneCells),
        .PacketCells(PacketCells),
        .OutputCells(OutputCells),
        .LevelBits(LevelBits)
    ) egress (
        .clk_i,
        .rst_ni,
        .seed_i(~seed_i ^ 32'(port)),
        .largest_cells_i,
        .kmin_bytes_i,
        .kmax_bytes_i,
        .pmax_i,
        .thinning_i,
        .marks_victims_i(victim_mask_i[port]),
        .level_shift_i,
        .top_level_i,
        .bound_i(bound_here),
        .bound_lane_i(arrival_lanes),
        .bound_cells_i(arrival_cells),
        .level_o(levels[port*LevelBits+:LevelBits]),
        .has_room_o(has_room[port*Lanes+:Lanes]),
        .stage_i(stages[port]),
        .stage_lane_i(stage_lanes[port*LaneBits+:LaneBits]),
        .stage_cells_i(stage_cells[port*SizeBits+:SizeBits]),
        .write_i(writes[port]),
        .write_lane_i(write_lanes[port*LaneBits+:LaneBits]),
        .write_data_i(write_data[port*512+:512]),
        .credits_i(credits),
        .starts_o(starts),
        .start_lane_o(start_lane),
        .start_cells_o(start_cells),
        .tx_ready_i(tx_ready_i[port]),
        .tx_valid_o(tx_valid_o[port]),
        .tx_first_o(tx_first_o[port]),
        .tx_data_o(tx_data_o[port*512+:512])
    );

    credit_manager #(
        .Lanes(Lanes),
        .CounterBits(12),
        .BufferBits(16)
    ) flow_control (
        .clk_i,
        .rst_ni,
        .buffer_blocks_i(16'(LaneCells)),
        .send_i(starts),
        .send_lane_i(start_lane),
        .send_blocks_i(12'(start_cells)),
        .credits_o(credits),
        .receive_i(arrives),
        .receive_lane_i(arrival_lanes[port*LaneBits+:LaneBits]),
        .receive_blocks_i(12'(arrival_cells[port*SizeBits+:SizeBits])),
        .overrun_o(overrun),
        .release_i(reads_last[port]),
        .release_lane_i(crossing_lane),
        .release_blocks_i(12'(crossing_cells[port*SizeBits+:SizeBits])),
        .free_blocks_o(free_cells[port*Lanes*16+:Lanes*16]),
        .update_i(rx_credit_valid_i[port]),
        .update_lane_i(rx_credit_lane_i[port*LaneBits+:LaneBits]),
        .update_limit_i(rx_credit_limit_i[port*12+:12]),
        .update_sent_i(rx_credit_sent_i[port*12+:12]),
        .advertise_i(advertises),
        .advertise_lane_i(news_lane),
        .limit_o(limits),
        .blocks_sent_o(blocks_sent),
        .has_news_o(has_news)
    );

    round_robin #(
        .Count(Lanes)
    ) news (
        .clk_i,
        .rst_ni,
        .request_i(has_news),
        .choice_o (news_lane),
        .serve_i  (advertises)
    );

    assign advertises = tx_credit_valid_o[port] && tx_credit_ready_i[port];
    assign tx_credit_valid_o[port] = has_news != '0;
    assign tx_credit_lane_o[port*LaneBits+:LaneBits] = news_lane;
    assign tx_credit_sent_o[port*12+:12] = blocks_sent[news_lane*12+:12];
    assign tx_credit_limit_o[port*12+:12] = limits[news_lane*12+:12];
  end

  always_comb begin
    held_cells_o = 20'(Ports * Lanes * LaneCells);
    for (int lane = 0; lane < Ports * Lanes; lane++) begin
      held_cells_o = held_cells_o - 20'(free_cells[lane*16+:16]);
    end
  end

`ifndef SYNTHESIS
  logic [Ports-1:0] was_ready_q;

  always_ff @(posedge clk_i) begin
    was_ready_q <= tx_ready_i;
    if (rst_ni) begin
      begin : beat_was_let_come
        assert ((tx_valid_o & ~was_ready_q) == '0);
      end
      begin : cells_fit_buffers
        assert (32'(held_cells_o) <= Ports * Lanes * LaneCells);
      end
    end
  end
`endif
endmodule
