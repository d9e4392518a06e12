// The sending end of one virtual lane's credits. Both counts are totals that wrap, so one
// flow-control packet makes up for any that were lost. There are no credits until the first.
module credit_sender #(
    parameter int CounterBits = 12
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    // A packet starts. It must not be larger than credits_o.
    input  logic                   send_i,
    input  logic [CounterBits-1:0] send_blocks_i,
    // The FCCL of a flow-control packet from the peer.
    input  logic                   update_i,
    input  logic [CounterBits-1:0] update_limit_i,
    output logic [CounterBits-1:0] credits_o,
    output logic [CounterBits-1:0] blocks_sent_o    // FCTBS
);
  logic [CounterBits-1:0] sent_q, limit_q;

  assign credits_o = limit_q - sent_q;
  assign blocks_sent_o = sent_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      sent_q  <= '0;
      limit_q <= '0;
    end else begin
      if (send_i) sent_q <= sent_q + send_blocks_i;
      if (update_i) limit_q <= update_limit_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && send_i) begin : packet_has_credit
      assert (send_blocks_i <= credits_o);
    end
  end
`endif
endmodule
