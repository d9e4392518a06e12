// A credit manager as another team might write it. It has its own port names and an asynchronous,
// active-high reset. Its sender stores the available credits, where Weft's stores the peer's limit.
module vl_credits #(
    parameter int NUM_VL = 8
) (
    input  logic                      clk,
    input  logic                      rst,
    input  logic [              15:0] cfg_depth,
    input  logic                      tx_sop,
    input  logic [$clog2(NUM_VL)-1:0] tx_vl,
    input  logic [               7:0] tx_len,
    output logic [  NUM_VL-1:0][11:0] tx_avail,
    input  logic                      rx_sop,
    input  logic [$clog2(NUM_VL)-1:0] rx_vl,
    input  logic [               7:0] rx_len,
    output logic                      rx_ok,
    input  logic                      deq,
    input  logic [$clog2(NUM_VL)-1:0] deq_vl,
    input  logic [               7:0] deq_len,
    input  logic                      fc_in,
    input  logic [$clog2(NUM_VL)-1:0] fc_in_vl,
    input  logic [              11:0] fc_in_fccl,
    input  logic [              11:0] fc_in_fctbs,
    output logic [        NUM_VL-1:0] fc_req,
    input  logic                      fc_ack,
    input  logic [$clog2(NUM_VL)-1:0] fc_ack_vl,
    output logic [  NUM_VL-1:0][11:0] fccl,
    output logic [  NUM_VL-1:0][11:0] fctbs
);
  localparam logic [15:0] MAX_OFFER = 16'd2048;

  logic [NUM_VL-1:0][15:0] used;
  logic [NUM_VL-1:0][11:0] abr, last_fccl;

  assign rx_ok = !rx_sop || 16'(rx_len) <= cfg_depth - used[rx_vl];

  for (genvar vl = 0; vl < NUM_VL; vl++) begin : g_vl
    logic [15:0] space;
    logic [11:0] sent, taken, freed;

    assign space = cfg_depth - used[vl];
    assign sent = tx_sop && tx_vl == vl ? 12'(tx_len) : '0;
    assign taken = rx_sop && rx_ok && rx_vl == vl ? 12'(rx_len) : '0;
    assign freed = deq && deq_vl == vl ? 12'(deq_len) : '0;
    assign fccl[vl] = abr[vl] + 12'(space > MAX_OFFER ? MAX_OFFER : space);
    assign fc_req[vl] = fccl[vl] != last_fccl[vl];

    always_ff @(posedge clk or posedge rst) begin
      if (rst) begin
        {tx_avail[vl], fctbs[vl], used[vl], abr[vl], last_fccl[vl]} <= '0;
      end else begin
        // The sender spends only credits that it has, and only blocks in the buffer are freed.
        assert (sent <= tx_avail[vl] && 16'(tx_avail[vl]) <= MAX_OFFER);
        assert (16'(freed) <= used[vl] && used[vl] <= cfg_depth);

        fctbs[vl] <= fctbs[vl] + sent;
        used[vl]  <= used[vl] + 16'(taken) - 16'(freed);
        if (fc_in && fc_in_vl == vl) begin
          tx_avail[vl] <= fc_in_fccl - fctbs[vl] - sent;
          abr[vl] <= fc_in_fctbs;
        end else begin
          tx_avail[vl] <= tx_avail[vl] - sent;
          abr[vl] <= abr[vl] + taken;
        end
        if (fc_ack && fc_ack_vl == vl) last_fccl[vl] <= fccl[vl];
      end
    end
  end
endmodule
