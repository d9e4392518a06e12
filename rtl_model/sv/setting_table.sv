// A table of settings in a `ram`, with a registered output. A word appears on value_o two cycles
// after its read.
module setting_table #(
    parameter  int Words       = 16,
    parameter  int Bits        = 8,
    localparam int AddressBits = $clog2(Words)
) (
    input  logic                   clk_i,
    input  logic                   write_i,
    input  logic [AddressBits-1:0] write_address_i,
    input  logic [       Bits-1:0] write_value_i,
    input  logic                   read_i,
    input  logic [AddressBits-1:0] address_i,
    output logic [       Bits-1:0] value_o
);
  logic [Bits-1:0] stored;

  forwarding_ram #(
      .Words(Words),
      .Bits (Bits)
  ) memory (
      .clk_i,
      .write_i,
      .write_address_i,
      .write_data_i(write_value_i),
      .read_i,
      .read_address_i(address_i),
      .read_data_o(stored)
  );

  always_ff @(posedge clk_i) value_o <= stored;
endmodule
