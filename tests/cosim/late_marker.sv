// A marker with quirks that a port map must handle. It answers two cycles late, its kmin is a
// parameter, and its answer is inverted. It also prints text, and asserts that no queue exceeds 2
// MB.
module late_marker #(
    parameter int KMIN = 50000
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [31:0] seed_i,
    input  logic [23:0] kmax_bytes_i,
    input  logic [16:0] pmax_i,
    input  logic [16:0] thinning_i,
    input  logic [23:0] least_frame_bytes_i,
    input  logic        request_i,
    input  logic [23:0] queue_bytes_i,
    input  logic [23:0] frame_bytes_i,
    input  logic        is_victim_i,
    output logic        valid_o,
    output logic        idle_o,
    output logic        spare
);
  logic valid, mark;
  logic [1:0] later_q;

  ecn_marker marker (
      .kmin_bytes_i(24'(KMIN)),
      .valid_o(valid),
      .mark_o(mark),
      .*
  );

  // a map's pattern matches this port, but the block has no such signal
  assign idle_o = !request_i;

  initial $display("late_marker starts");

  always_ff @(posedge clk_i) begin
    assert (!request_i || queue_bytes_i <= 24'd2000000);
    later_q <= {valid, !mark};
    {valid_o, spare} <= later_q;
  end
endmodule
