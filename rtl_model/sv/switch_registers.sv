// The settings and counters of shared_buffer_switch. docs/internals/rtl_ethernet_switch.md has the
// register map. A word's address consists of a page of 256 words and an index within the page.
// Pages 16 and above hold the routes.
//
// Settings that must be visible all at once are registers in this module. The other settings are
// written to tables in the blocks that use them. Every setting is also written to one RAM here,
// which serves reads. A reset clears only `enable` and the counters.
module switch_registers #(
    parameter  int Ports     = 8,
    parameter  int Routes    = 1024,
    parameter  int CountBits = 15,
    localparam int Queues    = Ports * 8,
    localparam int PortBits  = $clog2(Ports),
    localparam int RouteBits = $clog2(Routes)
) (
    input logic clk_i,
    input logic rst_ni,

    // See axi_lite_port.
    input  logic        write_i,
    input  logic        read_i,
    input  logic [13:0] word_i,
    input  logic [31:0] write_data_i,
    output logic        is_refused_o,
    output logic [31:0] read_data_o,

    output logic                 enable_o,
    output logic [         31:0] seed_o,
    output logic [         31:0] first_address_o,
    output logic [  RouteBits:0] route_count_o,
    output logic [          1:0] policy_o,
    output logic [          3:0] level_shift_o,
    output logic [          7:0] top_level_o,
    output logic [CountBits-1:0] shared_cells_o,
    output logic [CountBits-1:0] headroom_cells_o,
    output logic [CountBits-1:0] trimmed_cells_o,
    output logic [         13:0] trimmed_bytes_o,
    output logic [         15:0] pause_quanta_o,
    output logic [         47:0] mac_address_o,

    output logic [Ports*24-1:0] pause_quantums_o,
    output logic [Ports*24-1:0] refresh_cycles_o,
    output logic [Ports*12-1:0] lookahead_bytes_o,
    output logic [ Ports*6-1:0] trimmed_dscps_o,

    output logic [ Queues*8-1:0] outranked_by_o,
    output logic [Queues*20-1:0] quanta_o,

    // Write strobes for the blocks' tables. The index is word_i, and the value is write_data_i.
    output logic [          4:0] buffer_write_o,
    output logic [          2:0] curve_write_o,
    output logic                 route_write_o,
    output logic [RouteBits-1:0] route_index_o,

    input logic [CountBits-1:0] held_cells_i,
    input logic [CountBits-1:0] peak_cells_i,
    input logic [CountBits-1:0] peak_headroom_i,
    input logic                 arrival_i,
    input logic [ PortBits-1:0] arrival_port_i,
    input logic [          2:0] arrival_verdict_i,
    input logic                 departure_i,
    input logic [ PortBits-1:0] departure_port_i,
    input logic                 departure_is_marked_i,
    input logic [    Ports-1:0] pause_received_i,
    input logic [    Ports-1:0] pause_sent_i
);
  localparam int SwitchPage = 0, PortPage = 1, FirstBufferPage = 2, FirstCurvePage = 7;
  localparam int SchedulePage = 10, SettingPages = 11;
  localparam int StatusPage = 11, ArrivalPage = 12, DeparturePage = 13, PausePage = 14;
  localparam int FirstRoutePage = 16;
  localparam int SwitchWords = 14, PortWords = 4, StatusWords = 3;
  localparam int QueueBits = PortBits + 3;
  localparam int CopyWords = (SettingPages << QueueBits) + Routes;

  int page, index, route;
  logic is_route, is_setting, is_counter, writes;

  assign page = 32'(word_i[13:8]);
  assign index = 32'(word_i[7:0]);
  assign route = 32'(word_i) - 256 * FirstRoutePage;
  assign route_index_o = RouteBits'(route);
  assign is_route = page >= FirstRoutePage && route < Routes;
  assign is_setting = is_route || (page < SettingPages &&
      index < (page == SwitchPage ? SwitchWords : page == PortPage ? Ports * PortWords : Queues));
  assign is_counter = page >= StatusPage && page <= PausePage &&
      index < (page == StatusPage ? StatusWords : page == ArrivalPage ? Queues : 2 * Ports);
  assign is_refused_o = !is_setting && (write_i || !is_counter);
  assign writes = write_i && is_setting;

  assign route_write_o = writes && is_route;
  always_comb begin
    for (int t = 0; t < 5; t++) buffer_write_o[t] = writes && page == FirstBufferPage + t;
    for (int t = 0; t < 3; t++) curve_write_o[t] = writes && page == FirstCurvePage + t;
  end

  always_ff @(posedge clk_i) begin
    if (writes && page == SwitchPage) begin
      case (index)
        0: enable_o <= write_data_i[0];
        1: seed_o <= write_data_i;
        2: first_address_o <= write_data_i;
        3: route_count_o <= write_data_i[RouteBits:0];
        4: policy_o <= write_data_i[1:0];
        5: level_shift_o <= write_data_i[3:0];
        6: top_level_o <= write_data_i[7:0];
        7: shared_cells_o <= write_data_i[CountBits-1:0];
        8: headroom_cells_o <= write_data_i[CountBits-1:0];
        9: trimmed_cells_o <= write_data_i[CountBits-1:0];
        10: trimmed_bytes_o <= write_data_i[13:0];
        11: pause_quanta_o <= write_data_i[15:0];
        12: mac_address_o[31:0] <= write_data_i;
        default: mac_address_o[47:32] <= write_data_i[15:0];
      endcase
    end
    if (writes && page == PortPage) begin
      for (int port = 0; port < Ports; port++) begin
        if (index == port * PortWords) pause_quantums_o[port*24+:24] <= write_data_i[23:0];
        if (index == port * PortWords + 1) refresh_cycles_o[port*24+:24] <= write_data_i[23:0];
        if (index == port * PortWords + 2) lookahead_bytes_o[port*12+:12] <= write_data_i[11:0];
        if (index == port * PortWords + 3) trimmed_dscps_o[port*6+:6] <= write_data_i[5:0];
      end
    end
    if (!rst_ni) enable_o <= 1'b0;
  end

  for (genvar port = 0; port < Ports; port++) begin : gen_schedule
    logic [ 63:0] outranked_by_q;
    logic [159:0] quanta_q;

    assign outranked_by_o[port*64+:64] = outranked_by_q;
    assign quanta_o[port*160+:160] = quanta_q;

    always_ff @(posedge clk_i) begin
      if (writes && page == SchedulePage) begin
        for (int p = 0; p < 8; p++) begin
          if (index == port * 8 + p) begin
            outranked_by_q[p*8+:8] <= write_data_i[31:24];
            quanta_q[p*20+:20] <= write_data_i[19:0];
          end
        end
      end
    end
  end

  logic [$clog2(CopyWords)-1:0] copy_address;
  logic [31:0] setting, arrivals, departures;

  assign copy_address = $clog2(CopyWords)'(
      is_route ? (SettingPages << QueueBits) + route : page << QueueBits | index);

  ram #(
      .Words(CopyWords),
      .Bits (32)
  ) copy (
      .clk_i,
      .write_i(writes),
      .write_address_i(copy_address),
      .write_data_i,
      .read_i(read_i && is_setting),
      .read_address_i(copy_address),
      .read_data_o(setting)
  );

  event_counters #(
      .Counters(Queues)
  ) arrival_counters (
      .clk_i,
      .rst_ni,
      .event_i(arrival_i),
      .event_index_i({arrival_port_i, arrival_verdict_i}),
      .read_i,
      .read_index_i(word_i[QueueBits-1:0]),
      .count_o(arrivals)
  );

  event_counters #(
      .Counters(2 * Ports)
  ) departure_counters (
      .clk_i,
      .rst_ni,
      .event_i(departure_i),
      .event_index_i({departure_port_i, departure_is_marked_i}),
      .read_i,
      .read_index_i(word_i[PortBits:0]),
      .count_o(departures)
  );

  // All ports may count a PFC frame in the same cycle, so these counters are registers, not RAM.
  logic [2*Ports*32-1:0] pauses_q;
  logic [31:0] other_q;
  logic is_setting_q;

  always_ff @(posedge clk_i) begin
    for (int port = 0; port < Ports; port++) begin
      if (pause_received_i[port]) pauses_q[64*port+:32] <= pauses_q[64*port+:32] + 1'b1;
      if (pause_sent_i[port]) pauses_q[64*port+32+:32] <= pauses_q[64*port+32+:32] + 1'b1;
    end
    if (read_i) begin
      is_setting_q <= is_setting && word_i != '0;
      if (page == PausePage) other_q <= pauses_q[32*word_i[PortBits:0]+:32];
      else if (page == SwitchPage) other_q <= 32'(enable_o);
      else if (index == 0) other_q <= 32'(held_cells_i);
      else if (index == 1) other_q <= 32'(peak_cells_i);
      else other_q <= 32'(peak_headroom_i);
    end
    if (!rst_ni) pauses_q <= '0;
  end

  assign read_data_o = is_setting_q ? setting :
      page == ArrivalPage ? arrivals : page == DeparturePage ? departures : other_q;
endmodule
