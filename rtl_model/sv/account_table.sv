// A table in which two users can each read, modify and write a word in every cycle. A word appears
// on value_o two cycles after its read, and includes all earlier writes. The user may write the
// word back in that same cycle. The two users must not read the same word in one cycle. After a
// reset, all words are zero.
//
// A `ram` has only one write port and one read port, so the table uses one `ram` for each pair of a
// writer and a reader. A flag per word records which user wrote it last. Ports are flat vectors,
// with user 0 in the lowest bits.
module account_table #(
    parameter  int Words       = 16,
    parameter  int Bits        = 8,
    localparam int AddressBits = $clog2(Words)
) (
`ifdef FORMAL
    output logic [   Words*Bits-1:0] words_o,
`endif
    input  logic                     clk_i,
    input  logic                     rst_ni,
    input  logic [              1:0] read_i,
    input  logic [2*AddressBits-1:0] address_i,
    output logic [       2*Bits-1:0] value_o,
    input  logic [              1:0] write_i,
    input  logic [       2*Bits-1:0] write_value_i
);
  logic [2*AddressBits-1:0] read_addresses_q, write_addresses_q;
  logic [Words-1:0] is_written_q, last_writer_q;
  logic [1:0] is_reading_q;

`ifdef FORMAL
  logic [4*Words*Bits-1:0] bank_words;  // indexed by reader, and then by writer

  always_comb begin
    for (int word = 0; word < Words; word++) begin
      words_o[word*Bits+:Bits] = !is_written_q[word] ? '0 :
          last_writer_q[word] ? bank_words[(Words+word)*Bits+:Bits] : bank_words[word*Bits+:Bits];
      if (rst_ni && is_written_q[word])
        assert (words_o[word*Bits+:Bits] == (last_writer_q[word] ?
            bank_words[(3*Words+word)*Bits+:Bits] : bank_words[(2*Words+word)*Bits+:Bits]));
    end
  end
`endif

  always_ff @(posedge clk_i) begin
    {write_addresses_q, read_addresses_q} <= {read_addresses_q, address_i};
    is_reading_q <= read_i;
    for (int user = 0; user < 2; user++) begin
      if (write_i[user]) begin
        is_written_q[write_addresses_q[user*AddressBits+:AddressBits]]  <= 1'b1;
        last_writer_q[write_addresses_q[user*AddressBits+:AddressBits]] <= 1'(user);
      end
    end
    if (!rst_ni) is_written_q <= '0;
  end

  for (genvar reader = 0; reader < 2; reader++) begin : gen_reader
    logic [AddressBits-1:0] address;
    logic [2*Bits-1:0] stored;
    logic [Bits-1:0] value_q;

    assign address = read_addresses_q[reader*AddressBits+:AddressBits];
    assign value_o[reader*Bits+:Bits] = value_q;

    for (genvar writer = 0; writer < 2; writer++) begin : gen_writer
      forwarding_ram #(
          .Words(Words),
          .Bits (Bits)
      ) bank (
`ifdef FORMAL
          .words_o(bank_words[(2*reader+writer)*Words*Bits+:Words*Bits]),
`endif
          .clk_i,
          .write_i(write_i[writer]),
          .write_address_i(write_addresses_q[writer*AddressBits+:AddressBits]),
          .write_data_i(write_value_i[writer*Bits+:Bits]),
          .read_i(read_i[reader]),
          .read_address_i(address_i[reader*AddressBits+:AddressBits]),
          .read_data_o(stored[writer*Bits+:Bits])
      );
    end

    always_ff @(posedge clk_i) begin
      if (is_reading_q[reader]) begin
        if (!is_written_q[address]) value_q <= '0;
        else value_q <= last_writer_q[address] ? stored[Bits+:Bits] : stored[0+:Bits];
        for (int writer = 0; writer < 2; writer++) begin
          if (write_i[writer] && write_addresses_q[writer*AddressBits+:AddressBits] == address)
            value_q <= write_value_i[writer*Bits+:Bits];
        end
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && read_i == '1)
      begin : users_read_apart
        assert (address_i[0+:AddressBits] != address_i[AddressBits+:AddressBits]);
      end
  end
`endif
endmodule
