// A FIFO built on a `ram`, with a ready/valid handshake at both ends. It holds at least Words
// words, and can pass one word in every cycle. A word that is written at one edge is offered at the
// output after the next edge.
module ram_fifo #(
    parameter  int Words       = 4,  // at least 2; rounded up to a power of two
    parameter  int Bits        = 8,
    localparam int AddressBits = $clog2(Words)
) (
`ifdef FORMAL
    // The memory's contents, and a mask of the words that are in the queue.
    output logic [(Bits<<AddressBits)-1:0] words_o,
    output logic [   (1<<AddressBits)-1:0] is_queued_o,
`endif
    input  logic            clk_i,
    input  logic            rst_ni,
    input  logic            in_valid_i,
    output logic            in_ready_o,
    input  logic [Bits-1:0] in_data_i,
    output logic            out_valid_o,
    input  logic            out_ready_i,
    output logic [Bits-1:0] out_data_o
);
  // Each pointer has one bit more than an address, to distinguish a full memory from an empty one.
  logic [AddressBits:0] write_q, read_q;
  logic writes, reads;

  assign in_ready_o = write_q != {~read_q[AddressBits], read_q[AddressBits-1:0]};
  assign writes = in_valid_i && in_ready_o;
  assign reads = write_q != read_q && (!out_valid_o || out_ready_i);

  ram #(
      .Words(2 ** AddressBits),
      .Bits (Bits)
  ) memory (
`ifdef FORMAL
      .words_o,
`endif
      .clk_i,
      .write_i(writes),
      .write_address_i(write_q[AddressBits-1:0]),
      .write_data_i(in_data_i),
      .read_i(reads),
      .read_address_i(read_q[AddressBits-1:0]),
      .read_data_o(out_data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      write_q <= '0;
      read_q <= '0;
      out_valid_o <= 1'b0;
    end else begin
      if (writes) write_q <= write_q + 1'b1;
      if (reads) read_q <= read_q + 1'b1;
      out_valid_o <= reads || (out_valid_o && !out_ready_i);
    end
  end

`ifndef SYNTHESIS
  logic [AddressBits:0] count;

  assign count = write_q - read_q;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin : is_not_overfull
      assert (32'(count) <= 1 << AddressBits);
    end
  end
`endif

`ifdef FORMAL
  logic [AddressBits-1:0] age;

  always_comb begin
    for (int word = 0; word < 1 << AddressBits; word++) begin
      age = AddressBits'(word) - read_q[AddressBits-1:0];
      is_queued_o[word] = {1'b0, age} < count;
    end
  end
`endif
endmodule
