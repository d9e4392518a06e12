// A set of 32-bit counters in RAM. Any one counter can be incremented in each cycle. The counters
// wrap, and are zero after a reset. A second copy of the RAM serves reads, and returns the count in
// the next cycle.
module event_counters #(
    parameter  int Counters  = 16,
    localparam int IndexBits = $clog2(Counters)
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 event_i,
    input  logic [IndexBits-1:0] event_index_i,
    input  logic                 read_i,
    input  logic [IndexBits-1:0] read_index_i,
    output logic [         31:0] count_o
);
  logic [63:0] stored;  // the count for the event, and above it the count for the read
  logic [IndexBits-1:0] counting_q, read_q;
  logic [Counters-1:0] is_written_q;
  logic is_counting_q;

  for (genvar copy = 0; copy < 2; copy++) begin : gen_copy
    forwarding_ram #(
        .Words(Counters),
        .Bits (32)
    ) memory (
        .clk_i,
        .write_i(is_counting_q),
        .write_address_i(counting_q),
        .write_data_i(is_written_q[counting_q] ? stored[31:0] + 1'b1 : 32'd1),
        .read_i(copy == 0 ? event_i : read_i),
        .read_address_i(copy == 0 ? event_index_i : read_index_i),
        .read_data_o(stored[32*copy+:32])
    );
  end

  assign count_o = is_written_q[read_q] ? stored[63:32] : '0;

  always_ff @(posedge clk_i) begin
    {is_counting_q, counting_q, read_q} <= {event_i, event_index_i, read_index_i};
    if (is_counting_q) is_written_q[counting_q] <= 1'b1;
    if (!rst_ni) begin
      is_counting_q <= 1'b0;
      is_written_q  <= '0;
    end
  end
endmodule
