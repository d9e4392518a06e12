// Carries out the admission verdicts of shared_buffer_switch, in order. It copies a frame from the
// input's ring buffer to the shared memory at one cell per cycle, and then frees the frame's cells
// in the ring. It copies one cell of a trimmed frame and none of a dropped frame, and both cases
// take one cycle.
module cell_writer #(
    parameter  int Ports    = 8,
    parameter  int CellBits = 2048,  // data bits in a cell
    parameter  int RingBits = 6,
    parameter  int SizeBits = 6,
    parameter  int NoteBits = 1,
    localparam int PortBits = $clog2(Ports)
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                frame_valid_i,
    output logic                frame_ready_o,
    input  logic [PortBits-1:0] ingress_i,
    input  logic [SizeBits-1:0] ring_cells_i,
    input  logic [SizeBits-1:0] kept_cells_i,
    input  logic [NoteBits-1:0] note_i,  // passed on unchanged with each cell

    // To the inputs; see ethernet_ingress.
    output logic [         Ports-1:0] read_o,
    output logic [      RingBits-1:0] read_offset_o,
    output logic [         Ports-1:0] free_o,
    output logic [      RingBits-1:0] free_cells_o,
    input  logic [Ports*CellBits-1:0] ring_cells_data_i,

    // To the shared memory. A cell's data follows two cycles after its push.
    output logic                push_o,
    output logic                is_first_o,
    output logic [NoteBits-1:0] note_o,
    output logic [CellBits-1:0] data_o
);
  logic [SizeBits-1:0] offset_q;
  logic [Ports-1:0] ingress, was_read_q;
  logic copies;

  assign ingress = Ports'(frame_valid_i) << ingress_i;
  assign copies = frame_valid_i && kept_cells_i != '0;
  assign frame_ready_o = kept_cells_i == '0 || offset_q + 1'b1 == kept_cells_i;

  always_ff @(posedge clk_i) begin
    if (frame_valid_i) begin
      offset_q <= frame_ready_o ? '0 : offset_q + 1'b1;
      {read_offset_o, free_cells_o} <= {RingBits'(offset_q), RingBits'(ring_cells_i)};
      {is_first_o, note_o} <= {offset_q == '0, note_i};
    end
    push_o <= copies;
    read_o <= copies ? ingress : '0;
    free_o <= frame_ready_o ? ingress : '0;
    was_read_q <= read_o;
    for (int port = 0; port < Ports; port++) begin
      if (was_read_q[port]) data_o <= ring_cells_data_i[port*CellBits+:CellBits];
    end
    if (!rst_ni) {offset_q, push_o, read_o, free_o} <= '0;
  end

  handshake_check #(
      .Bits(PortBits + 2 * SizeBits)
  ) frame_check (
      .clk_i,
      .rst_ni,
      .valid_i(frame_valid_i),
      .ready_i(frame_ready_o),
      .data_i ({ingress_i, ring_cells_i, kept_cells_i})
  );
endmodule
