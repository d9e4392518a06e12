// An AXI4-Lite subordinate for registers and RAMs of 32-bit words. It serves one access at a time,
// and writes have priority over reads. It answers SLVERR to a write of less than a word, and to any
// access that the registers refuse.
module axi_lite_port #(
    parameter int AddressBits = 16  // width of a byte address
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                   awvalid_i,
    output logic                   awready_o,
    input  logic [AddressBits-1:0] awaddr_i,
    input  logic                   wvalid_i,
    output logic                   wready_o,
    input  logic [           31:0] wdata_i,
    input  logic [            3:0] wstrb_i,
    output logic                   bvalid_o,
    input  logic                   bready_i,
    output logic [            1:0] bresp_o,
    input  logic                   arvalid_i,
    output logic                   arready_o,
    input  logic [AddressBits-1:0] araddr_i,
    output logic                   rvalid_o,
    input  logic                   rready_i,
    output logic [           31:0] rdata_o,
    output logic [            1:0] rresp_o,

    // The interface to the registers. The address is held until the response. is_refused_i is
    // sampled in the cycle of the strobe, and read_data_i in the cycle after it.
    output logic                   write_o,
    output logic                   read_o,
    output logic [AddressBits-3:0] word_o,
    output logic [           31:0] write_data_o,
    input  logic                   is_refused_i,
    input  logic [           31:0] read_data_i
);
  localparam logic [1:0] Okay = 2'b00, SubordinateError = 2'b10;

  logic is_busy_q, was_read_q;
  logic [3:0] unused_byte_addresses;

  assign unused_byte_addresses = {awaddr_i[1:0], araddr_i[1:0]};
  assign wready_o = awready_o;

  always_ff @(posedge clk_i) begin
    {awready_o, arready_o, write_o, read_o} <= '0;
    if (!is_busy_q && awvalid_i && wvalid_i) begin
      {is_busy_q, awready_o, write_o} <= {2'b11, wstrb_i == '1};
      {word_o, write_data_o} <= {awaddr_i[AddressBits-1:2], wdata_i};
    end else if (!is_busy_q && arvalid_i) begin
      {is_busy_q, arready_o, read_o} <= '1;
      word_o <= araddr_i[AddressBits-1:2];
    end

    if (awready_o)
      {bvalid_o, bresp_o} <= {1'b1, write_o && !is_refused_i ? Okay : SubordinateError};
    if (bvalid_o && bready_i) {bvalid_o, is_busy_q} <= '0;

    was_read_q <= read_o;
    if (read_o) rresp_o <= is_refused_i ? SubordinateError : Okay;
    if (was_read_q) {rvalid_o, rdata_o} <= {1'b1, rresp_o == Okay ? read_data_i : 32'd0};
    if (rvalid_o && rready_i) {rvalid_o, is_busy_q} <= '0;

    if (!rst_ni) begin
      {is_busy_q, was_read_q, awready_o, arready_o, write_o, read_o, word_o, write_data_o} <= '0;
      {bvalid_o, bresp_o, rvalid_o, rresp_o, rdata_o} <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && awready_o) begin : write_is_held
      assert (awvalid_i && wvalid_i);
    end
    if (rst_ni && arready_o) begin : read_is_held
      assert (arvalid_i);
    end
  end
`endif
endmodule
