// A `ram` with a bypass: a read returns the data that is written to the same address at the same
// edge. An SRAM macro returns no valid data in that case, so a register forwards the written word.
module forwarding_ram #(
    parameter  int Words       = 16,
    parameter  int Bits        = 8,
    localparam int AddressBits = $clog2(Words)
) (
`ifdef FORMAL
    output logic [ Words*Bits-1:0] words_o,
`endif
    input  logic                   clk_i,
    input  logic                   write_i,
    input  logic [AddressBits-1:0] write_address_i,
    input  logic [       Bits-1:0] write_data_i,
    input  logic                   read_i,
    input  logic [AddressBits-1:0] read_address_i,
    output logic [       Bits-1:0] read_data_o
);
  logic [Bits-1:0] stored, forwarded_q;
  logic is_forwarded_q;

  ram #(
      .Words(Words),
      .Bits (Bits)
  ) memory (
`ifdef FORMAL
      .words_o,
`endif
      .clk_i,
      .write_i,
      .write_address_i,
      .write_data_i,
      .read_i,
      .read_address_i,
      .read_data_o(stored)
  );

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      is_forwarded_q <= write_i && write_address_i == read_address_i;
      forwarded_q <= write_data_i;
    end
  end

  assign read_data_o = is_forwarded_q ? forwarded_q : stored;
endmodule
