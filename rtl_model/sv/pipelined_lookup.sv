// The first stages of one input of pipelined_switch. They parse a packet's header, look up its LID,
// check its credits and choose its output port. Only a token for each beat passes through here. The
// beat's data waits in pipelined_input.
//
// A beat that is accepted at one edge is offered at the output five edges later.
module pipelined_lookup #(
    parameter  int Ports       = 4,
    parameter  int Lanes       = 2,
    parameter  int PacketCells = 65,
    parameter  int Lids        = 64,
    parameter  int LevelBits   = 8,
    localparam int PortBits    = $clog2(Ports),
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1),
    localparam int LidBits     = $clog2(Lids)
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [               31:0] seed_i,
    input logic [Ports*LevelBits-1:0] levels_i,

    // Each input has its own copy of the routes, since a memory has one read port.
    input logic               route_write_i,
    input logic [LidBits-1:0] route_lid_i,
    input logic [  Ports-1:0] route_ports_i,
    input logic [LidBits-1:0] top_lid_i,

    // The lane, LID and cells come from the local route header, and are used only with a first
    // beat.
    input  logic        beat_valid_i,
    output logic        beat_ready_o,
    input  logic        beat_first_i,
    input  logic [ 3:0] beat_lane_i,
    input  logic [15:0] beat_lid_i,
    input  logic [ 7:0] beat_cells_i,

    // A packet that has a route is checked against the credits, and is then admitted or dropped.
    output logic                arrives_o,
    output logic [LaneBits-1:0] arrival_lane_o,
    output logic [SizeBits-1:0] arrival_cells_o,
    input  logic                overrun_i,
    output logic                dropped_o,

    // Each beat's token, with the decisions for its packet.
    output logic                routed_valid_o,
    input  logic                routed_ready_i,
    output logic                routed_first_o,
    output logic                is_admitted_o,
    output logic [PortBits-1:0] routed_port_o,
    output logic [LaneBits-1:0] routed_lane_o,
    output logic [SizeBits-1:0] routed_cells_o
);
  logic parsed_valid_q, parsed_ready, found_valid_q, found_ready, looks_up, selects;

  assign beat_ready_o = !parsed_valid_q || parsed_ready;
  assign parsed_ready = !found_valid_q || found_ready;
  assign looks_up = parsed_valid_q && parsed_ready;
  assign selects = found_valid_q && found_ready;

  always_ff @(posedge clk_i) begin
    parsed_valid_q <= rst_ni && (beat_valid_i || !beat_ready_o);
    found_valid_q  <= rst_ni && (parsed_valid_q || !parsed_ready);
  end

  // Parse.
  logic parsed_first_q, is_sound_q;
  logic [LidBits-1:0] lid_q;
  logic [LaneBits-1:0] lane_q;
  logic [SizeBits-1:0] cells_q;

  always_ff @(posedge clk_i) begin
    if (beat_valid_i && beat_ready_o) parsed_first_q <= beat_first_i;
    if (beat_valid_i && beat_ready_o && beat_first_i) begin
      is_sound_q <= 32'(beat_lane_i) < Lanes && 32'(beat_cells_i) <= PacketCells &&
          beat_lid_i != '0 && beat_lid_i <= 16'(top_lid_i);
      lid_q <= LidBits'(beat_lid_i);
      {lane_q, cells_q} <= {LaneBits'(beat_lane_i), SizeBits'(beat_cells_i)};
    end
  end

  // Look up.
  logic found_first_q, was_looked_up_q;
  logic [Ports-1:0] route;

  forwarding_ram #(
      .Words(Lids),
      .Bits (Ports)
  ) routes (
      .clk_i,
      .write_i(route_write_i),
      .write_address_i(route_lid_i),
      .write_data_i(route_ports_i),
      .read_i(looks_up && parsed_first_q && is_sound_q),
      .read_address_i(lid_q),
      .read_data_o(route)
  );

  always_ff @(posedge clk_i) begin
    if (looks_up) begin
      {found_first_q, was_looked_up_q}  <= {parsed_first_q, is_sound_q};
      {arrival_lane_o, arrival_cells_o} <= {lane_q, cells_q};
    end
  end

  // Admit, and choose a port. A packet that is dropped gets no candidate ports.
  logic [15:0] draw, unused_draw;
  logic is_admitted, is_found, was_found_q;
  logic [PortBits-1:0] port, port_q;

  assign arrives_o   = selects && found_first_q && was_looked_up_q && route != '0;
  assign is_admitted = arrives_o && !overrun_i;

  xorshift lfsr (
      .clk_i,
      .rst_ni,
      .seed_i,
      .step_i(arrives_o),
      .draw_o({draw, unused_draw})
  );

  port_selector #(
      .Ports(Ports),
      .LevelBits(LevelBits),
      .TagBits(1 + LaneBits + SizeBits)
  ) selector (
      .clk_i,
      .rst_ni,
      .request_valid_i(found_valid_q),
      .request_ready_o(found_ready),
      .candidates_i(is_admitted ? route : '0),
      .levels_i,
      .draw_i(draw),
      .tag_i({found_first_q, arrival_lane_o, arrival_cells_o}),
      .choice_valid_o(routed_valid_o),
      .choice_ready_i(routed_ready_i),
      .is_found_o(is_found),
      .port_o(port),
      .tag_o({routed_first_o, routed_lane_o, routed_cells_o})
  );

  assign {is_admitted_o, routed_port_o} = routed_first_o ? {is_found, port} : {was_found_q, port_q};

  always_ff @(posedge clk_i) begin
    dropped_o <= rst_ni && selects && found_first_q && !is_admitted;
    was_found_q <= rst_ni && is_admitted_o;
    port_q <= routed_port_o;
  end
endmodule
