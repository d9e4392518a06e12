// A two-port switch with AXI4-Lite registers. Address 0 enables the switch. Address 4 holds the
// verdict that it reports for every frame, whatever it really does with the frame. Address 8 counts
// port 0's frames. An access to address 12 is never answered.
module register_switch (
    input  logic         clk,
    input  logic         rst,
    input  logic [255:0] s_axis_tdata,
    input  logic [ 31:0] s_axis_tkeep,
    input  logic [  1:0] s_axis_tlast,
    input  logic [  1:0] s_axis_tvalid,
    output logic [  1:0] s_axis_tready,
    output logic [255:0] m_axis_tdata,
    output logic [ 31:0] m_axis_tkeep,
    output logic [  1:0] m_axis_tlast,
    output logic [  1:0] m_axis_tvalid,
    input  logic [  1:0] m_axis_tready,
    output logic [  1:0] verdict_valid,
    output logic [  5:0] verdict,

    input  logic        cfg_awvalid,
    output logic        cfg_awready,
    input  logic [ 7:0] cfg_awaddr,
    input  logic        cfg_wvalid,
    output logic        cfg_wready,
    input  logic [31:0] cfg_wdata,
    output logic        cfg_bvalid,
    input  logic        cfg_bready,
    output logic [ 1:0] cfg_bresp,
    input  logic        cfg_arvalid,
    output logic        cfg_arready,
    input  logic [ 7:0] cfg_araddr,
    output logic        cfg_rvalid,
    input  logic        cfg_rready,
    output logic [31:0] cfg_rdata
);
  logic [31:0] enable, frames;
  logic [2:0] code;

  assign m_axis_tdata = {s_axis_tdata[127:0], s_axis_tdata[255:128]};
  assign m_axis_tkeep = {s_axis_tkeep[15:0], s_axis_tkeep[31:16]};
  assign m_axis_tlast = {s_axis_tlast[0], s_axis_tlast[1]};
  assign m_axis_tvalid = enable != 0 ? {s_axis_tvalid[0], s_axis_tvalid[1]} : '0;
  assign s_axis_tready = enable != 0 ? {m_axis_tready[0], m_axis_tready[1]} : '0;
  assign verdict = {2{code}};

  // A write is accepted as soon as both its address and its data are valid, and not before.
  assign cfg_awready = cfg_awvalid && cfg_wvalid && !cfg_bvalid && cfg_awaddr != 12;
  assign cfg_wready = cfg_awready;
  assign cfg_arready = !cfg_rvalid;

  always_ff @(posedge clk) begin
    verdict_valid <= s_axis_tvalid & s_axis_tready & s_axis_tlast;
    frames <= frames + 32'(verdict_valid[0]);
    cfg_bvalid <= cfg_awready || (cfg_bvalid && !cfg_bready);
    cfg_rvalid <= cfg_rvalid ? !cfg_rready : cfg_arvalid;
    if (cfg_awready) cfg_bresp <= cfg_awaddr > 4 ? 2'b10 : 2'b00;
    if (cfg_awready && cfg_awaddr == 0) enable <= cfg_wdata;
    if (cfg_awready && cfg_awaddr == 4) code <= cfg_wdata[2:0];
    if (cfg_arready) cfg_rdata <= cfg_araddr == 8 ? frames : enable;
    if (rst) {enable, frames, code, verdict_valid, cfg_bvalid, cfg_rvalid} <= '0;
  end
endmodule
