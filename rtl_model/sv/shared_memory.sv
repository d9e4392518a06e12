// The packet memory of shared_buffer_switch, with a queue for each output and priority. It can
// write one cell and read one cell in every cycle. When a packet's first cell is read, its header
// is edited if the packet is to be marked or has been trimmed.
module shared_memory #(
    parameter  int Ports     = 8,
    parameter  int Cells     = 16384,
    parameter  int CellBeats = 4,
    parameter  int CountBits = 15,
    parameter  int SizeBits  = 6,
    parameter  int ClaimBits = 7,
    localparam int DataBits  = CellBeats * 512,
    localparam int PortBits  = $clog2(Ports),
    localparam int QueueBits = PortBits + 3
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings; see red_threshold and frame_editor.
    input logic [         31:0] seed_i,
    input logic [          2:0] curve_write_i,
    input logic [QueueBits-1:0] curve_index_i,
    input logic [         31:0] curve_bytes_i,
    input logic [  Ports*6-1:0] trimmed_dscps_i,

    // Push only when a cell is free. The cell's data follows two cycles after the push. The claim
    // describes the cells that the packet must release later. Its lowest bits are {is_trimmed,
    // cells}.
    input logic                 push_i,
    input logic [QueueBits-1:0] push_queue_i,
    input logic [         13:0] push_frame_bytes_i,
    input logic [ClaimBits-1:0] push_claim_i,
    input logic [ DataBits-1:0] push_data_i,

    input logic                 fetch_i,
    input logic [QueueBits-1:0] fetch_queue_i,
    input logic                 fetch_is_first_i,
    input logic [CountBits-1:0] fetch_queue_cells_i,

    // Each valid signal has one bit per output. A packet's size comes four cycles after its first
    // fetch, and each cell comes five cycles after its fetch.
    output logic [    Ports-1:0] size_valid_o,
    output logic [         13:0] size_bytes_o,
    output logic [ SizeBits-1:0] size_cells_o,
    output logic [    Ports-1:0] cell_valid_o,
    output logic [ DataBits-1:0] cell_o,
    output logic [         13:0] cell_frame_bytes_o,
    output logic [ClaimBits-1:0] cell_claim_o,
    output logic                 is_first_o,
    output logic [ PortBits-1:0] first_port_o,
    output logic                 is_marked_o
);
  localparam int CellBits = $clog2(Cells);
  localparam int NoteBits = 14 + ClaimBits;
  localparam int FetchBits = PortBits + 1 + CountBits;
  localparam int HeaderBits = 256;

  logic has_free_cell, writes, reads;
  logic [CellBits-1:0] write_cell, read_cell;
  logic [NoteBits-1:0] pushed_note_q, written_note_q, note;
  logic [DataBits-1:0] data;

  linked_queues #(
      .Cells (Cells),
      .Queues(Ports * 8)
  ) queues (
      .clk_i,
      .rst_ni,
      .push_valid_i(push_i),
      .push_ready_o(has_free_cell),
      .push_queue_i,
      .pushed_valid_o(writes),
      .pushed_cell_o(write_cell),
      .pop_valid_i(fetch_i),
      .pop_queue_i(fetch_queue_i),
      .popped_valid_o(reads),
      .popped_cell_o(read_cell)
  );

  ram #(
      .Words(Cells),
      .Bits (DataBits)
  ) cells (
      .clk_i,
      .write_i(writes),
      .write_address_i(write_cell),
      .write_data_i(push_data_i),
      .read_i(reads),
      .read_address_i(read_cell),
      .read_data_o(data)
  );

  ram #(
      .Words(Cells),
      .Bits (NoteBits)
  ) notes (
      .clk_i,
      .write_i(writes),
      .write_address_i(write_cell),
      .write_data_i(written_note_q),
      .read_i(reads),
      .read_address_i(read_cell),
      .read_data_o(note)
  );

  logic is_first_cell;
  logic [31:0] threshold_bytes;

  red_threshold #(
      .Queues(Ports * 8)
  ) marker (
      .clk_i,
      .rst_ni,
      .seed_i,
      .table_write_i(curve_write_i),
      .table_index_i(curve_index_i),
      .table_bytes_i(curve_bytes_i),
      .request_i(fetch_i && fetch_is_first_i),
      .queue_i(fetch_queue_i),
      .valid_o(is_first_cell),
      .threshold_bytes_o(threshold_bytes)
  );

  // A fetch's fields follow it down the pipeline. The number in a name is the cycles since the
  // fetch.
  logic [FetchBits-1:0] fetch_1_q, fetch_2_q;
  logic [PortBits-1:0] port_3_q, port_4_q;
  logic [CountBits-1:0] queue_cells_3_q, cells_behind_4_q;
  logic [ClaimBits-1:0] claim_4_q;
  logic [DataBits-1:0] data_4_q;
  logic valid_3_q, valid_4_q, is_first_3_q, unused_ready, unused_valid;

  assign size_cells_o = claim_4_q[SizeBits-1:0];

  always_ff @(posedge clk_i) begin
    {written_note_q, pushed_note_q} <= {pushed_note_q, push_frame_bytes_i, push_claim_i};
    fetch_1_q <= {fetch_queue_i[QueueBits-1:3], fetch_is_first_i, fetch_queue_cells_i};
    fetch_2_q <= fetch_1_q;
    {valid_3_q, port_3_q, is_first_3_q, queue_cells_3_q} <= {reads, fetch_2_q};
    valid_4_q <= valid_3_q;
    size_valid_o <= Ports'(valid_3_q && is_first_3_q) << port_3_q;
    if (valid_3_q) begin
      {port_4_q, size_bytes_o, claim_4_q} <= {port_3_q, note};
      cells_behind_4_q <= queue_cells_3_q - CountBits'(note[SizeBits-1:0]);
      data_4_q <= data;
    end
    cell_valid_o <= Ports'(valid_4_q) << port_4_q;
    is_first_o   <= is_first_cell;
    if (valid_4_q)
      {first_port_o, cell_frame_bytes_o, cell_claim_o} <= {port_4_q, size_bytes_o, claim_4_q};
    if (!rst_ni) {valid_3_q, valid_4_q, size_valid_o, cell_valid_o, is_first_o} <= '0;
  end

  logic [DataBits-1:HeaderBits] rest_q;
  logic [HeaderBits-1:0] header;

  frame_editor #(
      .HeaderBytes(HeaderBits / 8)
  ) editor (
      .clk_i,
      .rst_ni,
      .in_valid_i(valid_4_q),
      .in_ready_o(unused_ready),
      .header_i(data_4_q[HeaderBits-1:0]),
      .marks_i(is_first_cell && 32'(cells_behind_4_q) * (64 * CellBeats) > threshold_bytes),
      .trims_i(is_first_cell && claim_4_q[SizeBits]),
      .trimmed_dscp_i(trimmed_dscps_i[6*port_4_q+:6]),
      .trimmed_bytes_i(size_bytes_o),
      .out_valid_o(unused_valid),
      .out_ready_i(1'b1),
      .header_o(header),
      .is_marked_o
  );

  always_ff @(posedge clk_i) if (valid_4_q) rest_q <= data_4_q[DataBits-1:HeaderBits];

  assign cell_o = {rest_q, header};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && push_i) begin : a_cell_is_free
      assert (has_free_cell);
    end
    if (rst_ni && writes && reads) begin : cell_is_read_after_its_write
      assert (write_cell != read_cell);
    end
  end
`endif
endmodule
