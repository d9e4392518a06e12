// The control logic of a shared buffer. `admission` decides whether a packet is admitted, and
// cell_queues keeps a queue of cells for each egress and priority. admission.sv describes the
// settings and the claim. The settings must not allow more than Cells cells in total.
//
// A claim is answered in the next cycle. After an admission, each write_i allocates one of the
// packet's cells. After a release, each read_i frees one cell from the head of the packet's queue.
// Reading and writing may overlap. But an admission is ignored until the previous packet has been
// written, and a release is ignored until the previous packet has been read.
module ingress_buffer #(
    parameter  int Ports        = 4,
    parameter  int Priorities   = 2,
    parameter  int Cells        = 64,
    parameter  int AlphaBits    = 20,
    localparam int PortBits     = Ports > 1 ? $clog2(Ports) : 1,
    localparam int PriorityBits = Priorities > 1 ? $clog2(Priorities) : 1,
    localparam int CellBits     = Cells > 1 ? $clog2(Cells) : 1,
    localparam int CountBits    = $clog2(Cells + 1) + 1
) (
    input  logic                       clk_i,
    input  logic                       rst_ni,
    input  logic [     Priorities-1:0] lossless_i,
    input  logic [      CountBits-1:0] shared_cells_i,
    input  logic [      CountBits-1:0] headroom_cells_i,
    input  logic [Ports*CountBits-1:0] port_headroom_i,
    input  logic [      CountBits-1:0] reserved_cells_i,
    input  logic [      CountBits-1:0] xon_offset_i,
    input  logic [    3*AlphaBits-1:0] alphas_i,
    input  logic [    3*CountBits-1:0] limits_i,
    input  logic                       admit_i,
    input  logic                       release_i,
    input  logic [       PortBits-1:0] ingress_i,
    input  logic [   PriorityBits-1:0] priority_i,
    input  logic [       PortBits-1:0] egress_i,
    input  logic [   PriorityBits-1:0] egress_priority_i,
    input  logic [      CountBits-1:0] cells_i,
    output logic                       valid_o,
    output logic [                2:0] drop_o,
    output logic                       pause_o,
    output logic                       resume_o,
    output logic [      CountBits-1:0] headroom_o,
    output logic                       is_writing_o,
    input  logic                       write_i,
    output logic [       CellBits-1:0] write_cell_o,
    output logic                       is_reading_o,
    output logic                       can_read_o,         // the next cell has been written
    input  logic                       read_i,
    output logic [       CellBits-1:0] read_cell_o,
    output logic [      CountBits-1:0] free_shared_o,
    output logic [      CountBits-2:0] free_cells_o
);
  localparam int Queues = Ports * Priorities;
  localparam int QueueBits = Queues > 1 ? $clog2(Queues) : 1;

  logic [CountBits-1:0] to_write_q, to_read_q, headroom;
  logic [QueueBits-1:0] write_queue_q, read_queue_q, queue;
  logic [Queues-1:0] has_cells;
  logic [2:0] drop;
  logic admits, releases, writes, reads, pause, resume;

  assign is_writing_o = to_write_q != '0;
  assign is_reading_o = to_read_q != '0;
  assign can_read_o = is_reading_o && has_cells[read_queue_q];
  assign admits = admit_i && !is_writing_o;
  assign releases = release_i && !admit_i && !is_reading_o;
  assign writes = write_i && is_writing_o && free_cells_o != '0;
  assign reads = read_i && can_read_o;
  assign queue = QueueBits'(32'(egress_i) * Priorities + 32'(egress_priority_i));

  admission #(
      .Ports(Ports),
      .Priorities(Priorities),
      .CountBits(CountBits),
      .AlphaBits(AlphaBits)
  ) accounts (
      .clk_i,
      .rst_ni,
      .lossless_i,
      .shared_cells_i,
      .headroom_cells_i,
      .port_headroom_i,
      .reserved_cells_i,
      .xon_offset_i,
      .alphas_i,
      .limits_i,
      .admit_i(admits),
      .release_i(releases),
      .ingress_i,
      .priority_i,
      .egress_i,
      .egress_priority_i,
      .cells_i,
      .drop_o(drop),
      .pause_o(pause),
      .resume_o(resume),
      .headroom_o(headroom),
      .free_shared_o
  );

  cell_queues #(
      .Cells (Cells),
      .Queues(Queues)
  ) queues (
      .clk_i,
      .rst_ni,
      .push_i(writes),
      .push_queue_i(write_queue_q),
      .push_cell_o(write_cell_o),
      .pop_i(reads),
      .pop_queue_i(read_queue_q),
      .pop_cell_o(read_cell_o),
      .has_cells_o(has_cells),
      .free_cells_o
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {valid_o, drop_o, pause_o, resume_o, headroom_o} <= '0;
      {to_write_q, to_read_q, write_queue_q, read_queue_q} <= '0;
    end else begin
      valid_o <= admits || releases;
      {drop_o, pause_o, resume_o, headroom_o} <= {drop, pause, resume, headroom};
      if (admits && drop == 3'd0) {to_write_q, write_queue_q} <= {cells_i, queue};
      else if (writes) to_write_q <= to_write_q - 1'b1;
      if (releases) {to_read_q, read_queue_q} <= {cells_i, queue};
      else if (reads) to_read_q <= to_read_q - 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : packet_fits_buffer
        assert (32'(to_write_q) <= Cells);
      end
      begin : cells_to_read_exist
        assert (32'(to_read_q) + 32'(free_cells_o) <= Cells + 32'(to_write_q));
      end
      if (!valid_o) begin : answer_follows_claim
        assert (drop_o == 3'd0 && !pause_o && !resume_o);
      end
    end
  end
`endif
endmodule
