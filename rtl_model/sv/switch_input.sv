// One input of packet_switch. It parses and routes a packet, keeps the packet in a virtual output
// queue, and reads it out when the crossbar grants it. A packet may start to leave while it is
// still arriving.
module switch_input #(
    parameter  int Ports       = 4,
    parameter  int Lanes       = 2,
    parameter  int LaneCells   = 256,
    parameter  int PacketCells = 65,
    parameter  int Lids        = 64,
    parameter  int LevelBits   = 8,
    localparam int PortBits    = $clog2(Ports),
    localparam int LaneBits    = Lanes > 1 ? $clog2(Lanes) : 1,
    localparam int SizeBits    = $clog2(PacketCells + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [               31:0] seed_i,
    input logic [     Lids*Ports-1:0] routes_i,
    input logic [Ports*LevelBits-1:0] levels_i,

    input logic         rx_valid_i,
    input logic         rx_first_i,
    input logic [511:0] rx_data_i,

    // One cycle after its first beat, a packet is checked against the credits, and is admitted or
    // dropped.
    output logic                arrives_o,
    output logic [LaneBits-1:0] arrival_lane_o,
    output logic [SizeBits-1:0] arrival_cells_o,
    output logic [PortBits-1:0] arrival_port_o,
    input  logic                overrun_i,
    output logic                dropped_o,

    // Requests, indexed by output and then by lane. There are none while a packet is crossing.
    output logic [Ports*Lanes-1:0] request_o,
    input  logic                   grant_i,
    input  logic [   PortBits-1:0] grant_port_i,
    input  logic [   LaneBits-1:0] grant_lane_i,

    // The packet that is granted or crossing. A cell that is read is on data_o in the next cycle.
    output logic [LaneBits-1:0] lane_o,
    output logic [SizeBits-1:0] cells_o,
    output logic                reads_o,
    output logic                reads_last_o,
    output logic [       511:0] data_o
);
  localparam int Cells = Lanes * LaneCells;
  localparam int CellBits = $clog2(Cells);
  localparam int QueueBits = $clog2(Ports * Lanes);

  function automatic logic [QueueBits-1:0] queue_of(logic [PortBits-1:0] port,
                                                    logic [LaneBits-1:0] lane);
    queue_of = QueueBits'(32'(port) * Lanes + 32'(lane));
  endfunction

  // Parse and route. The local route header gives the length in 4-byte words, without the 2 bytes
  // of the VCRC. So a frame never ends exactly at a cell boundary.
  logic [3:0] header_lane;
  logic [15:0] header_lid;
  logic [7:0] header_cells;
  logic is_first, is_sound;

  assign header_lane = rx_data_i[7:4];
  assign header_lid = {rx_data_i[23:16], rx_data_i[31:24]};
  assign header_cells = 8'({rx_data_i[34:32], rx_data_i[47:44]}) + 1'b1;
  assign is_first = rx_valid_i && rx_first_i;
  assign is_sound = 32'(header_lane) < Lanes && 32'(header_lid) < Lids &&
                    32'(header_cells) <= PacketCells;

  route_selector #(
      .Ports(Ports),
      .LevelBits(LevelBits)
  ) selector (
      .clk_i,
      .rst_ni,
      .seed_i,
      .request_i(is_first),
      .candidates_i(is_sound ? routes_i[32'(header_lid)*Ports+:Ports] : '0),
      .levels_i,
      .valid_o(arrives_o),
      .port_o(arrival_port_o)
  );

  // Admit.
  logic valid_q, first_q, was_admitted_q, is_admitted, pushes;
  logic [511:0] data_q;

  assign is_admitted = first_q ? arrives_o && !overrun_i : was_admitted_q;
  assign pushes = valid_q && is_admitted;
  assign dropped_o = first_q && !is_admitted;

  always_ff @(posedge clk_i) begin
    valid_q <= rst_ni && rx_valid_i;
    first_q <= rst_ni && is_first;
    was_admitted_q <= rst_ni && is_admitted;
    if (rx_valid_i) data_q <= rx_data_i;
    if (is_first) begin
      arrival_lane_o  <= LaneBits'(header_lane);
      arrival_cells_o <= SizeBits'(header_cells);
    end
  end

  // Queue. The credits keep each lane within its share of the cells.
  logic [SizeBits-1:0] sizes_q[Cells];  // the size of the packet that starts in each cell
  logic [CellBits-1:0] push_cell, pop_cell;
  logic [QueueBits-1:0] pop_queue;
  logic [Ports*Lanes-1:0] has_cells;
  logic [$clog2(Cells + 1)-1:0] free_cells;

  cell_queues #(
      .Cells (Cells),
      .Queues(Ports * Lanes)
  ) queues (
      .clk_i,
      .rst_ni,
      .push_i(pushes),
      .push_queue_i(queue_of(arrival_port_o, arrival_lane_o)),
      .push_cell_o(push_cell),
      .pop_i(reads_o),
      .pop_queue_i(pop_queue),
      .pop_cell_o(pop_cell),
      .has_cells_o(has_cells),
      .free_cells_o(free_cells)
  );

  ram #(
      .Words(Cells),
      .Bits (512)
  ) memory (
      .clk_i,
      .write_i(pushes),
      .write_address_i(push_cell),
      .write_data_i(data_q),
      .read_i(reads_o),
      .read_address_i(pop_cell),
      .read_data_o(data_o)
  );

  always_ff @(posedge clk_i) begin
    if (pushes && first_q) sizes_q[push_cell] <= arrival_cells_o;
  end

  // Cross. The first cell is read in the cycle of the grant, so no cycle is lost between packets.
  logic [PortBits-1:0] port_q;
  logic [LaneBits-1:0] lane_q;
  logic [SizeBits-1:0] cells_q, cells_left_q, cells_left;
  logic is_crossing;

  assign is_crossing = cells_left_q != '0;
  assign request_o = is_crossing ? '0 : has_cells;
  assign lane_o = is_crossing ? lane_q : grant_lane_i;
  assign pop_queue = queue_of(is_crossing ? port_q : grant_port_i, lane_o);
  assign cells_o = is_crossing ? cells_q : sizes_q[pop_cell];
  assign cells_left = is_crossing ? cells_left_q : cells_o;
  assign reads_o = is_crossing ? has_cells[pop_queue] : grant_i;
  assign reads_last_o = reads_o && cells_left == SizeBits'(1);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) cells_left_q <= '0;
    else if (reads_o) cells_left_q <= cells_left - 1'b1;
    if (grant_i) begin
      port_q  <= grant_port_i;
      lane_q  <= grant_lane_i;
      cells_q <= cells_o;
    end
  end

`ifndef SYNTHESIS
  logic [SizeBits-1:0] beats_due_q;  // beats still to come of the last admitted packet

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      beats_due_q <= '0;
    end else begin
      if (pushes) beats_due_q <= (first_q ? arrival_cells_o : beats_due_q) - 1'b1;
      if (first_q || pushes) begin : beats_match_header
        assert (first_q == (beats_due_q == '0));
      end
      if (pushes) begin : beat_has_cell
        assert (free_cells != '0);
      end
      if (grant_i) begin : grant_was_requested
        assert (request_o[pop_queue]);
      end
    end
  end
`endif
endmodule
