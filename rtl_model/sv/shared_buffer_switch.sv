// A store-and-forward Ethernet switch with one shared memory of cells. It has IPv4 lookup with ECMP
// or adaptive routing, dynamic thresholds, PFC, ECN marking, trimming, and eight queues per port.
//
//     s_axis -> parse -> look up -> admit -> write -> schedule -> read -> edit -> m_axis
//
// Each port has its own parser, scheduler and PFC. The ports share the other stages, which handle
// one packet and one cell per cycle in each direction. In an idle switch, a frame's first beat can
// leave 27 cycles after its last beat came in. The MACs are outside this module, and s_axis_tuser
// flags a frame whose FCS is bad.
//
// The switch accepts no frame until its registers are written and `enable` is set; see
// switch_registers. Ports are flat vectors, with port 0 in the lowest bits.
module shared_buffer_switch #(
    parameter int Ports      = 8,      // from 2 to 32
    parameter int Cells      = 16384,  // each queue keeps one of these empty
    parameter int CellBeats  = 4,  // beats of 64 B in a cell; a power of two
    parameter int FrameCells = 36,  // cells of the longest frame, which has from 2 to 255 beats
    parameter int RingCells  = 64,     // at each input; a power of two, above FrameCells + 2
    parameter int Routes     = 1024    // at most 8,192
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [    Ports-1:0] s_axis_tvalid_i,
    output logic [    Ports-1:0] s_axis_tready_o,
    input  logic [Ports*512-1:0] s_axis_tdata_i,
    input  logic [ Ports*64-1:0] s_axis_tkeep_i,
    input  logic [    Ports-1:0] s_axis_tlast_i,
    input  logic [    Ports-1:0] s_axis_tuser_i,

    output logic [    Ports-1:0] m_axis_tvalid_o,
    input  logic [    Ports-1:0] m_axis_tready_i,
    output logic [Ports*512-1:0] m_axis_tdata_o,
    output logic [ Ports*64-1:0] m_axis_tkeep_o,
    output logic [    Ports-1:0] m_axis_tlast_o,

    // The decision on each frame of an input, in order. PFC frames get no verdict. The codes are
    // those of buffer_manager, except that 6 means no route and 7 means a malformed frame.
    output logic [Ports-1:0] verdict_valid_o,
    output logic [      2:0] verdict_o,

    input  logic        s_axil_awvalid_i,
    output logic        s_axil_awready_o,
    input  logic [15:0] s_axil_awaddr_i,
    input  logic        s_axil_wvalid_i,
    output logic        s_axil_wready_o,
    input  logic [31:0] s_axil_wdata_i,
    input  logic [ 3:0] s_axil_wstrb_i,
    output logic        s_axil_bvalid_o,
    input  logic        s_axil_bready_i,
    output logic [ 1:0] s_axil_bresp_o,
    input  logic        s_axil_arvalid_i,
    output logic        s_axil_arready_o,
    input  logic [15:0] s_axil_araddr_i,
    output logic        s_axil_rvalid_o,
    input  logic        s_axil_rready_i,
    output logic [31:0] s_axil_rdata_o,
    output logic [ 1:0] s_axil_rresp_o
);
  localparam int Queues = Ports * 8;
  localparam int UsableCells = Cells - Queues;
  localparam int CellBytes = 64 * CellBeats, DataBits = 512 * CellBeats, FcsBytes = 4;
  localparam int PortBits = $clog2(Ports), QueueBits = PortBits + 3, RouteBits = $clog2(Routes);
  localparam int CountBits = $clog2(UsableCells + 1), SizeBits = $clog2(FrameCells + 2);
  localparam int RingBits = $clog2(RingCells);
  localparam int ClaimBits = QueueBits + 1 + SizeBits;  // {account, is_trimmed, cells}
  localparam logic [1:0] Packet = 0, Pause = 1;  // kinds of frame

  if (Ports < 2 || Ports > 32 || Routes < 2 || Routes > 8192 || UsableCells <= FrameCells ||
      CountBits > 24 || CellBeats != 2 ** $clog2(CellBeats) || FrameCells * CellBeats < 2 ||
      FrameCells * CellBeats > 255 || RingCells != 2 ** RingBits || RingCells <= FrameCells + 2)
  begin : gen_unfit
    $error("a parameter is outside the range that its comment gives");
  end

  function automatic logic [SizeBits-1:0] cells_in(logic [13:0] bytes);
    cells_in = SizeBits'((32'(bytes) + CellBytes - 1) / CellBytes);
  endfunction

  // Registers.
  logic register_write, register_read, is_refused, enable, route_write;
  logic [13:0] word, trimmed_bytes;
  logic [31:0] write_data, read_data, seed, first_address;
  logic [RouteBits:0] route_count;
  logic [RouteBits-1:0] route_index;
  logic [1:0] policy;
  logic [3:0] level_shift;
  logic [7:0] top_level;
  logic [CountBits-1:0] shared_cells, headroom_cells, trimmed_cells;
  logic [CountBits-1:0] held_cells, peak_cells, peak_headroom;
  logic [15:0] pause_quanta;
  logic [47:0] mac_address;
  logic [Ports*24-1:0] pause_quantums, refresh_cycles;
  logic [Ports*12-1:0] lookahead_bytes;
  logic [Ports*6-1:0] trimmed_dscps;
  logic [Queues*8-1:0] outranked_by;
  logic [Queues*20-1:0] quanta;
  logic [4:0] buffer_write;
  logic [2:0] curve_write;
  logic [Ports-1:0] pauses_received, pauses_sent;
  logic departs, is_marked;
  logic [PortBits-1:0] verdict_port_q, departure_port;

  axi_lite_port #(
      .AddressBits(16)
  ) bus (
      .clk_i,
      .rst_ni,
      .awvalid_i(s_axil_awvalid_i),
      .awready_o(s_axil_awready_o),
      .awaddr_i(s_axil_awaddr_i),
      .wvalid_i(s_axil_wvalid_i),
      .wready_o(s_axil_wready_o),
      .wdata_i(s_axil_wdata_i),
      .wstrb_i(s_axil_wstrb_i),
      .bvalid_o(s_axil_bvalid_o),
      .bready_i(s_axil_bready_i),
      .bresp_o(s_axil_bresp_o),
      .arvalid_i(s_axil_arvalid_i),
      .arready_o(s_axil_arready_o),
      .araddr_i(s_axil_araddr_i),
      .rvalid_o(s_axil_rvalid_o),
      .rready_i(s_axil_rready_i),
      .rdata_o(s_axil_rdata_o),
      .rresp_o(s_axil_rresp_o),
      .write_o(register_write),
      .read_o(register_read),
      .word_o(word),
      .write_data_o(write_data),
      .is_refused_i(is_refused),
      .read_data_i(read_data)
  );

  switch_registers #(
      .Ports(Ports),
      .Routes(Routes),
      .CountBits(CountBits)
  ) registers (
      .clk_i,
      .rst_ni,
      .write_i(register_write),
      .read_i(register_read),
      .word_i(word),
      .write_data_i(write_data),
      .is_refused_o(is_refused),
      .read_data_o(read_data),
      .enable_o(enable),
      .seed_o(seed),
      .first_address_o(first_address),
      .route_count_o(route_count),
      .policy_o(policy),
      .level_shift_o(level_shift),
      .top_level_o(top_level),
      .shared_cells_o(shared_cells),
      .headroom_cells_o(headroom_cells),
      .trimmed_cells_o(trimmed_cells),
      .trimmed_bytes_o(trimmed_bytes),
      .pause_quanta_o(pause_quanta),
      .mac_address_o(mac_address),
      .pause_quantums_o(pause_quantums),
      .refresh_cycles_o(refresh_cycles),
      .lookahead_bytes_o(lookahead_bytes),
      .trimmed_dscps_o(trimmed_dscps),
      .outranked_by_o(outranked_by),
      .quanta_o(quanta),
      .buffer_write_o(buffer_write),
      .curve_write_o(curve_write),
      .route_write_o(route_write),
      .route_index_o(route_index),
      .held_cells_i(held_cells),
      .peak_cells_i(peak_cells),
      .peak_headroom_i(peak_headroom),
      .arrival_i(verdict_valid_o != '0),
      .arrival_port_i(verdict_port_q),
      .arrival_verdict_i(verdict_o),
      .departure_i(departs),
      .departure_port_i(departure_port),
      .departure_is_marked_i(is_marked),
      .pause_received_i(pauses_received),
      .pause_sent_i(pauses_sent)
  );

  // The ports, and the three arbiters through which they access the shared stages.
  localparam int FrameBits = 68, FetchBits = 4 + CountBits;

  logic [Ports-1:0] frames_valid, frames_ready, ring_reads, ring_frees;
  logic [Ports-1:0] fetches_valid, fetches_ready, releases_valid, releases_ready;
  logic [Ports-1:0] sizes_valid, cells_valid;
  logic [Ports*FrameBits-1:0] frames;
  logic [Ports*FetchBits-1:0] fetches;
  logic [Ports*ClaimBits-1:0] releases;
  logic [Ports*DataBits-1:0] ring_data;
  logic [Ports*8-1:0] levels;
  logic [Queues-1:0] paused;
  logic [RingBits-1:0] ring_offset, ring_freed_cells;
  logic pushes, is_first_push;
  logic [QueueBits-1:0] push_queue;
  logic [ClaimBits-1:0] push_claim, cell_claim;
  logic [13:0] push_bytes, size_bytes, cell_frame_bytes;
  logic [SizeBits-1:0] size_cells;
  logic [DataBits-1:0] push_data, cell_data;

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    logic [7:0] pause_enabled;
    logic [127:0] pause_quanta_received;
    logic [CountBits-1:0] queued_cells, load;
    logic [7:0] level_q;
    logic is_paused;

    ethernet_ingress #(
        .CellBeats (CellBeats),
        .FrameCells(FrameCells),
        .RingCells (RingCells)
    ) ingress (
        .clk_i,
        .rst_ni,
        .enable_i(enable),
        .tvalid_i(s_axis_tvalid_i[port]),
        .tready_o(s_axis_tready_o[port]),
        .tdata_i(s_axis_tdata_i[port*512+:512]),
        .tkeep_i(s_axis_tkeep_i[port*64+:64]),
        .tlast_i(s_axis_tlast_i[port]),
        .tuser_i(s_axis_tuser_i[port]),
        .frame_valid_o(frames_valid[port]),
        .frame_ready_i(frames_ready[port]),
        .frame_o(frames[port*FrameBits+:FrameBits]),
        .pause_valid_o(pauses_received[port]),
        .pause_enabled_o(pause_enabled),
        .pause_quanta_o(pause_quanta_received),
        .read_i(ring_reads[port]),
        .read_offset_i(ring_offset),
        .cell_o(ring_data[port*DataBits+:DataBits]),
        .free_i(ring_frees[port]),
        .free_cells_i(ring_freed_cells)
    );

    ethernet_egress #(
        .CellBeats(CellBeats),
        .CountBits(CountBits),
        .SizeBits (SizeBits),
        .ClaimBits(ClaimBits)
    ) egress (
        .clk_i,
        .rst_ni,
        .outranked_by_i(outranked_by[port*64+:64]),
        .quanta_i(quanta[port*160+:160]),
        .lookahead_bytes_i(lookahead_bytes[port*12+:12]),
        .address_i(mac_address),
        .pause_quantum_i(pause_quantums[port*24+:24]),
        .pause_quanta_i(pause_quanta),
        .refresh_cycles_i(refresh_cycles[port*24+:24]),
        .enqueue_i(pushes && is_first_push && push_queue[QueueBits-1:3] == PortBits'(port)),
        .enqueue_priority_i(push_queue[2:0]),
        .enqueue_cells_i(push_claim[SizeBits-1:0]),
        .queued_cells_o(queued_cells),
        .wanted_i(paused[port*8+:8]),
        .pause_valid_i(pauses_received[port]),
        .pause_enabled_i(pause_enabled),
        .pause_quanta_received_i(pause_quanta_received),
        .is_paused_o(is_paused),
        .has_sent_pause_o(pauses_sent[port]),
        .fetch_valid_o(fetches_valid[port]),
        .fetch_ready_i(fetches_ready[port]),
        .fetch_priority_o(fetches[port*FetchBits+CountBits+1+:3]),
        .fetch_is_first_o(fetches[port*FetchBits+CountBits]),
        .fetch_queue_cells_o(fetches[port*FetchBits+:CountBits]),
        .size_valid_i(sizes_valid[port]),
        .size_bytes_i(size_bytes),
        .size_cells_i(size_cells),
        .cell_valid_i(cells_valid[port]),
        .cell_i(cell_data),
        .cell_frame_bytes_i(cell_frame_bytes),
        .cell_claim_i(cell_claim),
        .release_valid_o(releases_valid[port]),
        .release_ready_i(releases_ready[port]),
        .release_claim_o(releases[port*ClaimBits+:ClaimBits]),
        .tvalid_o(m_axis_tvalid_o[port]),
        .tready_i(m_axis_tready_i[port]),
        .tdata_o(m_axis_tdata_o[port*512+:512]),
        .tkeep_o(m_axis_tkeep_o[port*64+:64]),
        .tlast_o(m_axis_tlast_o[port])
    );

    assign load = queued_cells >> level_shift;
    assign levels[port*8+:8] = level_q;

    always_ff @(posedge clk_i) begin
      level_q <= is_paused || 32'(load) > 32'(top_level) ? top_level : 8'(load);
    end
  end

  logic has_frame, can_look_up, is_ecn_capable;
  logic [PortBits-1:0] frame_port;
  logic [1:0] kind;
  logic [13:0] frame_bytes;
  logic [2:0] frame_priority;
  logic [31:0] destination;
  logic [15:0] hash;

  stream_arbiter #(
      .Inputs(Ports),
      .Bits  (FrameBits)
  ) frame_arbiter (
      .clk_i,
      .rst_ni,
      .in_valid_i(frames_valid),
      .in_ready_o(frames_ready),
      .in_data_i(frames),
      .out_valid_o(has_frame),
      .out_ready_i(can_look_up),
      .out_input_o(frame_port),
      .out_data_o({kind, frame_bytes, frame_priority, is_ecn_capable, destination, hash})
  );

  logic has_fetch, is_first_fetch;
  logic [QueueBits-1:0] fetch_queue;
  logic [CountBits-1:0] fetch_queue_cells;

  stream_arbiter #(
      .Inputs(Ports),
      .Bits  (FetchBits)
  ) fetch_arbiter (
      .clk_i,
      .rst_ni,
      .in_valid_i(fetches_valid),
      .in_ready_o(fetches_ready),
      .in_data_i(fetches),
      .out_valid_o(has_fetch),
      .out_ready_i(1'b1),
      .out_input_o(fetch_queue[QueueBits-1:3]),
      .out_data_o({fetch_queue[2:0], is_first_fetch, fetch_queue_cells})
  );

  logic has_release, can_release, release_is_trimmed;
  logic [PortBits-1:0] release_port;
  logic [QueueBits-1:0] release_account;
  logic [SizeBits-1:0] release_cells;

  stream_arbiter #(
      .Inputs(Ports),
      .Bits  (ClaimBits)
  ) release_arbiter (
      .clk_i,
      .rst_ni,
      .in_valid_i(releases_valid),
      .in_ready_o(releases_ready),
      .in_data_i(releases),
      .out_valid_o(has_release),
      .out_ready_i(can_release),
      .out_input_o(release_port),
      .out_data_o({release_account, release_is_trimmed, release_cells})
  );

  // Look up.
  logic is_routed, can_claim, is_found, may_trim;
  logic [QueueBits-1:0] account;
  logic [PortBits-1:0] egress;
  logic [1:0] routed_kind;
  logic [13:0] routed_bytes;

  route_lookup #(
      .Ports  (Ports),
      .Routes (Routes),
      .TagBits(QueueBits + 17)
  ) lookup (
      .clk_i,
      .rst_ni,
      .seed_i(seed),
      .policy_i(policy),
      .first_address_i(first_address),
      .route_count_i(route_count),
      .route_write_i(route_write),
      .route_index_i(route_index),
      .route_ports_i(write_data[Ports-1:0]),
      .levels_i(levels),
      .packet_valid_i(has_frame),
      .packet_ready_o(can_look_up),
      .destination_i(destination),
      .hash_i(hash),
      .tag_i({
        frame_port, frame_priority, kind, frame_bytes, is_ecn_capable && frame_bytes > trimmed_bytes
      }),
      .route_valid_o(is_routed),
      .route_ready_i(can_claim),
      .is_found_o(is_found),
      .port_o(egress),
      .tag_o({account, routed_kind, routed_bytes, may_trim})
  );

  // Admit. A packet is also charged for its FCS, as it would be in a switch that stores the FCS.
  localparam logic [2:0] Admitted = 0, Trimmed = 5, Unclaimed = 6, Malformed = 7;

  logic [2:0] verdict, judged_priority;
  logic [PortBits-1:0] judged_ingress, judged_egress;
  logic [1:0] judged_kind;
  logic is_judged, is_written;
  logic [13:0] judged_bytes;
  logic [SizeBits-1:0] claim_cells, judged_cells;

  assign claim_cells = routed_kind == Packet && is_found ?
      cells_in(routed_bytes + 14'(FcsBytes)) : '0;

  buffer_manager #(
      .Ports(Ports),
      .Priorities(8),
      .Cells(UsableCells),
      .SizeBits(SizeBits),
      .Verdicts(Ports * RingCells),  // so that a busy writer delays no pause
      .TagBits(QueueBits + PortBits + 16 + SizeBits)
  ) buffer (
      .clk_i,
      .rst_ni,
      .shared_cells_i(shared_cells),
      .headroom_cells_i(headroom_cells),
      .trimmed_cells_i(trimmed_cells),
      .table_write_i(buffer_write),
      .table_index_i(word[QueueBits-1:0]),
      .table_value_i({write_data[28:24], write_data[CountBits-1:0]}),
      .claim_valid_i(is_routed),
      .claim_ready_o(can_claim),
      .claim_account_i(account),
      .claim_queue_i({egress, account[2:0]}),
      .claim_cells_i(claim_cells),
      .claim_may_trim_i(may_trim),
      .claim_tag_i({account, egress, routed_kind, routed_bytes, claim_cells}),
      .verdict_valid_o(is_judged),
      .verdict_ready_i(is_written),
      .verdict_o(verdict),
      .verdict_tag_o({
        judged_ingress, judged_priority, judged_egress, judged_kind, judged_bytes, judged_cells
      }),
      .release_valid_i(has_release),
      .release_ready_o(can_release),
      .release_account_i(release_account),
      .release_queue_i({release_port, release_account[2:0]}),
      .release_cells_i(release_cells),
      .release_is_trimmed_i(release_is_trimmed),
      .paused_o(paused),
      .held_cells_o(held_cells),
      .peak_cells_o(peak_cells),
      .peak_headroom_o(peak_headroom)
  );

  // Write and read. If a frame is a valid packet and claimed no cells, it had no route.
  logic is_trimmed;

  assign is_trimmed = verdict == Trimmed;

  always_ff @(posedge clk_i) begin
    verdict_valid_o <= Ports'(rst_ni && is_judged && is_written && judged_kind != Pause) <<
        judged_ingress;
    verdict_o <= verdict == Unclaimed && judged_kind != Packet ? Malformed : verdict;
    verdict_port_q <= judged_ingress;
  end

  cell_writer #(
      .Ports(Ports),
      .CellBits(DataBits),
      .RingBits(RingBits),
      .SizeBits(SizeBits),
      .NoteBits(QueueBits + 14 + ClaimBits)
  ) writer (
      .clk_i,
      .rst_ni,
      .frame_valid_i(is_judged),
      .frame_ready_o(is_written),
      .ingress_i(judged_ingress),
      .ring_cells_i(cells_in(judged_bytes)),
      .kept_cells_i(verdict == Admitted ? cells_in(judged_bytes) : SizeBits'(is_trimmed)),
      .note_i({
        judged_egress,
        is_trimmed ? trimmed_dscps[6*judged_egress+3+:3] : judged_priority,
        is_trimmed ? trimmed_bytes : judged_bytes,
        judged_ingress,
        judged_priority,
        is_trimmed,
        is_trimmed ? SizeBits'(1) : judged_cells
      }),
      .read_o(ring_reads),
      .read_offset_o(ring_offset),
      .free_o(ring_frees),
      .free_cells_o(ring_freed_cells),
      .ring_cells_data_i(ring_data),
      .push_o(pushes),
      .is_first_o(is_first_push),
      .note_o({push_queue, push_bytes, push_claim}),
      .data_o(push_data)
  );

  shared_memory #(
      .Ports(Ports),
      .Cells(Cells),
      .CellBeats(CellBeats),
      .CountBits(CountBits),
      .SizeBits(SizeBits),
      .ClaimBits(ClaimBits)
  ) memory (
      .clk_i,
      .rst_ni,
      .seed_i({seed[15:0], seed[31:16]}),
      .curve_write_i(curve_write),
      .curve_index_i(word[QueueBits-1:0]),
      .curve_bytes_i(write_data),
      .trimmed_dscps_i(trimmed_dscps),
      .push_i(pushes),
      .push_queue_i(push_queue),
      .push_frame_bytes_i(push_bytes),
      .push_claim_i(push_claim),
      .push_data_i(push_data),
      .fetch_i(has_fetch),
      .fetch_queue_i(fetch_queue),
      .fetch_is_first_i(is_first_fetch),
      .fetch_queue_cells_i(fetch_queue_cells),
      .size_valid_o(sizes_valid),
      .size_bytes_o(size_bytes),
      .size_cells_o(size_cells),
      .cell_valid_o(cells_valid),
      .cell_o(cell_data),
      .cell_frame_bytes_o(cell_frame_bytes),
      .cell_claim_o(cell_claim),
      .is_first_o(departs),
      .first_port_o(departure_port),
      .is_marked_o(is_marked)
  );
endmodule
