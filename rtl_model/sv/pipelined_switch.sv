// The pipelined form of packet_switch, for a fast clock. Its tables and lists are in synchronous
// RAM, and every output is registered. packet_switch.sv describes the parameters and the pins.
//
//     edge   0      1       2 to 5  6, 7     8      9, 10  11    12     13      14    15
//     stage  parse  lookup  route   enqueue  match  walk   read  cross  choose  mark  tx
//
// The pins differ from packet_switch's in three ways. First, rx_dropped_o comes two cycles later.
// Second, a reset does not clear the route tables, so write each LID from 1 to the highest in use.
// LID 0 and all higher LIDs have no route. Third, there is the extra output forwarding_cycles_o.
module pipelined_switch #(
    parameter  int Ports       = 4,
    parameter  int Lanes       = 2,
    parameter  int LaneCells   = 256,
    parameter  int PacketCells = 65,
    parameter  int OutputCells = 64,
    parameter  int Iterations  = 2,
    parameter  int Lids        = 64,
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1),
    localparam int LidBits     = $clog2(Lids),
    localparam int LevelBits   = 8
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [31:0] seed_i,
    input logic [SizeBits-1:0] largest_cells_i,
    input logic [19:0] kmin_bytes_i, kmax_bytes_i,
    input logic [16:0] pmax_i, thinning_i,
    input logic [Ports-1:0] victim_mask_i,
    input logic [3:0] level_shift_i,
    input logic [LevelBits-1:0] top_level_i,

    input logic route_write_i,
    input logic [LidBits-1:0] route_lid_i,
    input logic [Ports-1:0] route_ports_i,

    input logic [Ports-1:0] rx_valid_i, rx_first_i,
    input logic [Ports*512-1:0] rx_data_i,
    output logic [Ports-1:0] rx_dropped_o,

    input logic [Ports-1:0] rx_credit_valid_i,
    input logic [Ports*LaneBits-1:0] rx_credit_lane_i,
    input logic [Ports*12-1:0] rx_credit_sent_i, rx_credit_limit_i,

    input logic [Ports-1:0] tx_ready_i,
    output logic [Ports-1:0] tx_valid_o, tx_first_o,
    output logic [Ports*512-1:0] tx_data_o,

    input logic [Ports-1:0] tx_credit_ready_i,
    output logic [Ports-1:0] tx_credit_valid_o,
    output logic [Ports*LaneBits-1:0] tx_credit_lane_o,
    output logic [Ports*12-1:0] tx_credit_sent_o, tx_credit_limit_o,

    output logic [19:0] held_cells_o,

    // A constant: in an idle switch, a beat that is accepted at one edge is on tx_data_o this many
    // edges later. Any other input has also had its full effect after this many edges.
    output logic [7:0] forwarding_cycles_o
);
  localparam int PortBits = $clog2(Ports);
  localparam int Queues = Ports * Lanes;
  localparam int CountBits = 14;  // width of a cell count; the marker's byte count has 6 bits more

  if (Ports * LaneCells + OutputCells + PacketCells >= 2 ** CountBits) begin : gen_too_many_cells
    $error("what waits for one output must be less than a mebibyte");
  end

  assign forwarding_cycles_o = 8'd15;

  // Signals indexed by input.
  logic [Ports-1:0] joins, is_crossing, granted, cell_valid;
  logic [Ports*PortBits-1:0] routed_ports, granted_ports, cell_ports;
  logic [Ports*LaneBits-1:0] routed_lanes, granted_lanes, cell_lanes;
  logic [Ports*SizeBits-1:0] routed_cells, granted_cells;
  logic [Ports*Queues-1:0] head_valid, head_ready;
  logic [Ports*Ports-1:0] holds;
  logic [Ports*512-1:0] cell_data;
  logic [Ports*20-1:0] held_by_port;

  // Signals indexed by output.
  logic [Ports-1:0] stages, writes;
  logic [Ports*Lanes-1:0] has_room;
  logic [Ports*LaneBits-1:0] stage_lanes, write_lanes;
  logic [Ports*SizeBits-1:0] stage_cells;
  logic [Ports*LevelBits-1:0] levels;
  logic [Ports*512-1:0] write_data;

  logic [LidBits-1:0] top_lid_q;
  logic [19:0] held_cells;
  logic writes_route;

  assign writes_route = route_write_i && 32'(route_lid_i) < Lids;

  always_comb begin
    held_cells = '0;
    for (int port = 0; port < Ports; port++) held_cells = held_cells + held_by_port[port*20+:20];
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) top_lid_q <= '0;
    else if (writes_route && route_lid_i > top_lid_q) top_lid_q <= route_lid_i;
    held_cells_o <= rst_ni ? held_cells : '0;
  end

  pipelined_crossbar #(
      .Ports(Ports),
      .Lanes(Lanes),
      .Iterations(Iterations),
      .SizeBits(SizeBits)
  ) crossbar (
      .clk_i,
      .rst_ni,
      .turn_cells_i(largest_cells_i),
      .head_valid_i(head_valid),
      .head_ready_o(head_ready),
      .is_crossing_i(is_crossing),
      .holds_i(holds),
      .granted_i(granted),
      .granted_port_i(granted_ports),
      .granted_lane_i(granted_lanes),
      .granted_cells_i(granted_cells),
      .cell_valid_i(cell_valid),
      .cell_port_i(cell_ports),
      .cell_lane_i(cell_lanes),
      .cell_data_i(cell_data),
      .has_room_i(has_room),
      .stage_o(stages),
      .stage_lane_o(stage_lanes),
      .stage_cells_o(stage_cells),
      .write_o(writes),
      .write_lane_o(write_lanes),
      .write_data_o(write_data)
  );

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    logic takes_token, takes_data, takes_beat, arrives, overrun, cell_last, starts, leaves;
    logic routed_valid, routed_ready, routed_first, is_admitted;
    logic [LaneBits-1:0] arrival_lane, start_lane, leaving_lane;
    logic [SizeBits-1:0] arrival_cells, cell_count, start_cells, leaving_cells;
    logic [Lanes*CountBits-1:0] bound_cells;
    logic [Lanes*12-1:0] credits;
    logic [Ports-1:0] joins_here;
    logic [511:0] beat;

    assign beat = rx_data_i[port*512+:512];
    assign takes_beat = rx_valid_i[port] && takes_token && takes_data;

    // The header gives the length in 4-byte words, without the 2 bytes of the VCRC.
    pipelined_lookup #(
        .Ports(Ports),
        .Lanes(Lanes),
        .PacketCells(PacketCells),
        .Lids(Lids),
        .LevelBits(LevelBits)
    ) lookup (
        .clk_i,
        .rst_ni,
        .seed_i(seed_i ^ 32'(port)),
        .levels_i(levels),
        .route_write_i(writes_route),
        .route_lid_i,
        .route_ports_i,
        .top_lid_i(top_lid_q),
        .beat_valid_i(takes_beat),
        .beat_ready_o(takes_token),
        .beat_first_i(rx_first_i[port]),
        .beat_lane_i(beat[7:4]),
        .beat_lid_i({beat[23:16], beat[31:24]}),
        .beat_cells_i(8'({beat[34:32], beat[47:44]}) + 1'b1),
        .arrives_o(arrives),
        .arrival_lane_o(arrival_lane),
        .arrival_cells_o(arrival_cells),
        .overrun_i(overrun),
        .dropped_o(rx_dropped_o[port]),
        .routed_valid_o(routed_valid),
        .routed_ready_i(routed_ready),
        .routed_first_o(routed_first),
        .is_admitted_o(is_admitted),
        .routed_port_o(routed_ports[port*PortBits+:PortBits]),
        .routed_lane_o(routed_lanes[port*LaneBits+:LaneBits]),
        .routed_cells_o(routed_cells[port*SizeBits+:SizeBits])
    );

    pipelined_input #(
        .Ports(Ports),
        .Lanes(Lanes),
        .LaneCells(LaneCells),
        .PacketCells(PacketCells)
    ) ingress (
        .clk_i,
        .rst_ni,
        .beat_valid_i(takes_beat),
        .beat_ready_o(takes_data),
        .beat_data_i(beat),
        .routed_valid_i(routed_valid),
        .routed_ready_o(routed_ready),
        .routed_first_i(routed_first),
        .is_admitted_i(is_admitted),
        .routed_port_i(routed_ports[port*PortBits+:PortBits]),
        .routed_lane_i(routed_lanes[port*LaneBits+:LaneBits]),
        .routed_cells_i(routed_cells[port*SizeBits+:SizeBits]),
        .head_valid_o(head_valid[port*Queues+:Queues]),
        .head_ready_i(head_ready[port*Queues+:Queues]),
        .is_crossing_o(is_crossing[port]),
        .holds_o(holds[port*Ports+:Ports]),
        .granted_o(granted[port]),
        .granted_port_o(granted_ports[port*PortBits+:PortBits]),
        .granted_lane_o(granted_lanes[port*LaneBits+:LaneBits]),
        .granted_cells_o(granted_cells[port*SizeBits+:SizeBits]),
        .cell_valid_o(cell_valid[port]),
        .cell_last_o(cell_last),
        .cell_port_o(cell_ports[port*PortBits+:PortBits]),
        .cell_lane_o(cell_lanes[port*LaneBits+:LaneBits]),
        .cell_count_o(cell_count),
        .cell_data_o(cell_data[port*512+:512])
    );

    assign joins[port] = routed_valid && routed_ready && routed_first && is_admitted;
    for (genvar in = 0; in < Ports; in++) begin : gen_joining
      assign joins_here[in] = joins[in] && routed_ports[in*PortBits+:PortBits] == PortBits'(port);
    end

    pipelined_load #(
        .Ports(Ports),
        .Lanes(Lanes),
        .SizeBits(SizeBits),
        .CountBits(CountBits),
        .LevelBits(LevelBits)
    ) meter (
        .clk_i,
        .rst_ni,
        .level_shift_i,
        .top_level_i,
        .joins_i(joins_here),
        .joining_lane_i(routed_lanes),
        .joining_cells_i(routed_cells),
        .starts_i(starts),
        .start_lane_i(start_lane),
        .start_cells_i(start_cells),
        .credits_i(credits),
        .bound_cells_o(bound_cells),
        .level_o(levels[port*LevelBits+:LevelBits])
    );

    pipelined_output #(
        .Lanes(Lanes),
        .PacketCells(PacketCells),
        .OutputCells(OutputCells),
        .CountBits(CountBits)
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
        .has_room_o(has_room[port*Lanes+:Lanes]),
        .stage_i(stages[port]),
        .stage_lane_i(stage_lanes[port*LaneBits+:LaneBits]),
        .stage_cells_i(stage_cells[port*SizeBits+:SizeBits]),
        .write_i(writes[port]),
        .write_lane_i(write_lanes[port*LaneBits+:LaneBits]),
        .write_data_i(write_data[port*512+:512]),
        .bound_cells_i(bound_cells),
        .credits_i(credits),
        .starts_o(starts),
        .start_lane_o(start_lane),
        .start_cells_o(start_cells),
        .leaves_o(leaves),
        .leaving_lane_o(leaving_lane),
        .leaving_cells_o(leaving_cells),
        .tx_ready_i(tx_ready_i[port]),
        .tx_valid_o(tx_valid_o[port]),
        .tx_first_o(tx_first_o[port]),
        .tx_data_o(tx_data_o[port*512+:512])
    );

    pipelined_credits #(
        .Lanes(Lanes),
        .LaneCells(LaneCells),
        .SizeBits(SizeBits)
    ) flow_control (
        .clk_i,
        .rst_ni,
        .arrives_i(arrives),
        .arrival_lane_i(arrival_lane),
        .arrival_cells_i(arrival_cells),
        .overrun_o(overrun),
        .release_i(cell_valid[port] && cell_last),
        .release_lane_i(cell_lanes[port*LaneBits+:LaneBits]),
        .release_cells_i(cell_count),
        .held_cells_o(held_by_port[port*20+:20]),
        .credits_o(credits),
        .starts_i(starts),
        .start_lane_i(start_lane),
        .start_cells_i(start_cells),
        .leaves_i(leaves),
        .leaving_lane_i(leaving_lane),
        .leaving_cells_i(leaving_cells),
        .rx_credit_valid_i(rx_credit_valid_i[port]),
        .rx_credit_lane_i(rx_credit_lane_i[port*LaneBits+:LaneBits]),
        .rx_credit_sent_i(rx_credit_sent_i[port*12+:12]),
        .rx_credit_limit_i(rx_credit_limit_i[port*12+:12]),
        .tx_credit_ready_i(tx_credit_ready_i[port]),
        .tx_credit_valid_o(tx_credit_valid_o[port]),
        .tx_credit_lane_o(tx_credit_lane_o[port*LaneBits+:LaneBits]),
        .tx_credit_sent_o(tx_credit_sent_o[port*12+:12]),
        .tx_credit_limit_o(tx_credit_limit_o[port*12+:12])
    );

`ifndef SYNTHESIS
    // A link has no back-pressure. The credits ensure that the stages before the queues never
    // stall.
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin : link_is_not_refused
        assert (takes_beat == rx_valid_i[port]);
      end
    end
`endif
  end
endmodule
