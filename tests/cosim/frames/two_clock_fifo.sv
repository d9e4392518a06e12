// A FIFO between two clock domains, with unusual port names.
module two_clock_fifo (
    input  logic         wr_clk,
    input  logic         rst_n_wr,
    input  logic         rd_clk,
    input  logic         rst_n_rd,
    input  logic [511:0] S_AXIS_TDATA,
    input  logic [ 63:0] S_AXIS_TKEEP,
    input  logic         S_AXIS_TLAST,
    input  logic         S_AXIS_TVALID,
    output logic         S_AXIS_TREADY,
    output logic [511:0] M_AXIS_TDATA,
    output logic [ 63:0] M_AXIS_TKEEP,
    output logic         M_AXIS_TLAST,
    output logic         M_AXIS_TVALID,
    input  logic         M_AXIS_TREADY
);
  logic [576:0] beats[16];
  logic [4:0] written, read, written_seen, read_seen;

  assign S_AXIS_TREADY = 5'(written - read_seen) < 16;
  assign M_AXIS_TVALID = written_seen != read;
  assign {M_AXIS_TLAST, M_AXIS_TKEEP, M_AXIS_TDATA} = beats[read[3:0]];

  always_ff @(posedge wr_clk) begin
    read_seen <= read;
    if (S_AXIS_TVALID && S_AXIS_TREADY) begin
      beats[written[3:0]] <= {S_AXIS_TLAST, S_AXIS_TKEEP, S_AXIS_TDATA};
      written <= written + 1;
    end
    if (!rst_n_wr) written <= 0;
  end

  always_ff @(posedge rd_clk) begin
    written_seen <= written;
    if (M_AXIS_TVALID && M_AXIS_TREADY) read <= read + 1;
    if (!rst_n_rd) read <= 0;
  end
endmodule
