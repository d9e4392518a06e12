// A memory with one write port and one read port. The read data comes one cycle after the address,
// and stays until the next read. The module represents an SRAM macro, so synthesis leaves it as a
// black box.
module ram #(
    parameter  int Words       = 512,
    parameter  int Bits        = 512,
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
  logic [Bits-1:0] words_q[Words];

  always_ff @(posedge clk_i) begin
    if (write_i) words_q[write_address_i] <= write_data_i;
    if (read_i) read_data_o <= words_q[read_address_i];
  end

`ifdef FORMAL
  always_comb for (int word = 0; word < Words; word++) words_o[word*Bits+:Bits] = words_q[word];
`endif
endmodule
