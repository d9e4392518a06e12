// The sending end of one virtual lane's credit flow control. The blocks sent and the peer's limit
// are both running totals that wrap, so one flow-control packet makes up for any that were lost.
// The sender has no credits until the first flow-control packet arrives.
module credit_sender #(
    parameter int CounterBits = 12
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    // A packet starts. It must not be larger than credits_o.
    input  logic                   send_i,
    input  logic [CounterBits-1:0] send_blocks_i,
    // The FCCL (credit limit) of a flow-control packet from the peer.
    input  logic                   update_i,
    input  logic [CounterBits-1:0] update_limit_i,
    output logic [CounterBits-1:0] credits_o,
    output logic [CounterBits-1:0] blocks_sent_o  // FCTBS, the total of blocks sent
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
