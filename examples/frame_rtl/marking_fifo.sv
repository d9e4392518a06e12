// A 512-bit AXI-Stream FIFO that idles for `gap_cycles` after each frame that it sends. If a RoCEv2
// frame arrives when more than `mark_above` beats are queued, the FIFO sets its ECN mark and
// corrects its IP checksum. A `mark_above` of 0 turns marking off. Frames must have no VLAN tag.
module marking_fifo #(
    parameter int DEPTH = 1024
) (
    input  logic         clk,
    input  logic         rst_n,
    input  logic [ 15:0] gap_cycles,
    input  logic [ 15:0] mark_above,
    input  logic [511:0] s_axis_tdata,
    input  logic [ 63:0] s_axis_tkeep,
    input  logic         s_axis_tlast,
    input  logic         s_axis_tvalid,
    output logic         s_axis_tready,
    output logic [511:0] m_axis_tdata,
    output logic [ 63:0] m_axis_tkeep,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  logic         m_axis_tready
);
  localparam int PlaceBits = $clog2(DEPTH);
  localparam int EcnAt = 8 * 15, ChecksumAt = 8 * 24;

  logic [576:0] beats[DEPTH];
  logic [PlaceBits:0] written, read, held;
  logic [15:0] rest_left;
  logic is_first;

  // Changing ECT(0) to CE adds one to the header's sum, and so subtracts one from its checksum.
  function automatic logic [511:0] marked(logic [511:0] data);
    logic [16:0] sum = {1'b0, ~data[ChecksumAt+:8], ~data[ChecksumAt+8+:8]} + 1;
    logic [15:0] checksum = ~(sum[15:0] + 16'(sum[16]));
    marked = data;
    marked[EcnAt] = 1;
    marked[ChecksumAt+:16] = {checksum[7:0], checksum[15:8]};
  endfunction

  wire is_congested = mark_above != 0 && 16'(held) > mark_above;
  wire marks = is_first && is_congested && s_axis_tdata[EcnAt+:2] == 2'b10;

  assign held = written - read;
  assign s_axis_tready = !held[PlaceBits];
  assign m_axis_tvalid = held != 0 && rest_left == 0;
  assign {m_axis_tlast, m_axis_tkeep, m_axis_tdata} = beats[read[PlaceBits-1:0]];

  always_ff @(posedge clk) begin
    if (s_axis_tvalid && s_axis_tready) begin
      beats[written[PlaceBits-1:0]] <= {
        s_axis_tlast, s_axis_tkeep, marks ? marked(s_axis_tdata) : s_axis_tdata
      };
      written <= written + 1;
      is_first <= s_axis_tlast;
    end
    if (rest_left != 0) rest_left <= rest_left - 1;
    if (m_axis_tvalid && m_axis_tready) begin
      read <= read + 1;
      if (m_axis_tlast) rest_left <= gap_cycles;
    end
    if (!rst_n) {written, read, rest_left, is_first} <= 1;
  end
endmodule
