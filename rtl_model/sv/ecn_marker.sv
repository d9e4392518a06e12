// RED marking, based on the instantaneous queue length. It never marks at or below kmin, and always
// marks above kmax. In between, the probability rises linearly to pmax. It compares two products,
// so it needs no divider. It accepts one request per cycle, and answers in the next cycle.
module ecn_marker #(
    parameter int QueueBits = 24
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    // Settings. Probabilities are in units of 1/65,536.
    input  logic [         31:0] seed_i,
    input  logic [QueueBits-1:0] kmin_bytes_i,
    input  logic [QueueBits-1:0] kmax_bytes_i,         // at least kmin
    input  logic [         16:0] pmax_i,
    input  logic [         16:0] thinning_i,  // the fraction of marks that is kept
    input  logic [QueueBits-1:0] least_frame_bytes_i,  // smaller packets are never marked
    // A packet leaves, with queue_bytes_i waiting behind it. A victim of congestion further
    // downstream is never marked.
    input  logic                 request_i,
    input  logic [QueueBits-1:0] queue_bytes_i,
    input  logic [QueueBits-1:0] frame_bytes_i,
    input  logic                 is_victim_i,
    output logic                 valid_o,
    output logic                 mark_o
);
  localparam int ProductBits = QueueBits + 17;

  logic [31:0] draw;
  logic [QueueBits-1:0] span, excess;
  logic is_eligible, is_drawn;

  xorshift lfsr (
      .clk_i,
      .rst_ni,
      .seed_i,
      .step_i(request_i),
      .draw_o(draw)
  );

  assign span = kmax_bytes_i - kmin_bytes_i;
  assign excess = queue_bytes_i - kmin_bytes_i;
  assign is_eligible = !is_victim_i && frame_bytes_i >= least_frame_bytes_i &&
      17'(draw[15:0]) < thinning_i && queue_bytes_i > kmin_bytes_i;
  assign is_drawn = ProductBits'(draw[31:16]) * ProductBits'(span) <
      ProductBits'(pmax_i) * ProductBits'(excess);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      mark_o  <= 1'b0;
    end else begin
      valid_o <= request_i;
      mark_o  <= request_i && is_eligible && (queue_bytes_i > kmax_bytes_i || is_drawn);
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && mark_o) begin : mark_answers_request
      assert (valid_o);
    end
  end
`endif
endmodule
