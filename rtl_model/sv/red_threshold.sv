// The first half of pipelined RED marking. For each packet, it draws at random the queue length
// above which the packet is marked. The draw is uniform from kmin to kmin + slope, and is then
// capped at kmax. With a slope of (kmax - kmin) / pmax, this gives the same curve as ecn_marker.
// The draw does not need the queue length, so it runs while the packet is being fetched.
//
// The module accepts one request per cycle. The threshold comes four cycles later, and is valid for
// one cycle.
module red_threshold #(
    parameter  int Queues    = 64,
    localparam int QueueBits = $clog2(Queues)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings. Each queue's kmin, kmax and slope are in three tables, with a write strobe each.
    input logic [         31:0] seed_i,         // not zero
    input logic [          2:0] table_write_i,
    input logic [QueueBits-1:0] table_index_i,
    input logic [         31:0] table_bytes_i,

    input  logic                 request_i,
    input  logic [QueueBits-1:0] queue_i,
    output logic                 valid_o,
    output logic [         31:0] threshold_bytes_o
);
  logic [95:0] curve;  // {slope, kmax, kmin}
  logic [15:0] draw, unused_draw, draw_q;
  logic [31:0] kmin_q, kmax_q, rise_q;
  logic [32:0] drawn;
  logic [2:0] valid_q;

  for (genvar field = 0; field < 3; field++) begin : gen_table
    setting_table #(
        .Words(Queues),
        .Bits (32)
    ) memory (
        .clk_i,
        .write_i(table_write_i[field]),
        .write_address_i(table_index_i),
        .write_value_i(table_bytes_i),
        .read_i(request_i),
        .address_i(queue_i),
        .value_o(curve[32*field+:32])
    );
  end

  xorshift lfsr (
      .clk_i,
      .rst_ni,
      .seed_i,
      .step_i(valid_q[0]),
      .draw_o({draw, unused_draw})
  );

  assign drawn = 33'(kmin_q) + 33'(rise_q);

  always_ff @(posedge clk_i) begin
    {valid_o, valid_q} <= {valid_q, request_i};
    if (valid_q[0]) draw_q <= draw;
    if (valid_q[1]) begin
      rise_q <= 32'(48'(curve[95:64]) * 48'(draw_q) >> 16);
      {kmax_q, kmin_q} <= curve[63:0];
    end
    if (valid_q[2]) threshold_bytes_o <= drawn > 33'(kmax_q) ? kmax_q : drawn[31:0];
    if (!rst_ni) {valid_o, valid_q, threshold_bytes_o} <= '0;
  end
endmodule
