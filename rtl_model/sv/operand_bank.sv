// One child's input to a reduction_engine: a memory with one slot for each of the child's operands.
// When an operand's first vector arrives, the bank sends a notice to the operand_tracker. So the
// engine can start to combine a slot while the rest of the operand is still arriving.
module operand_bank #(
    parameter  int Slots      = 4,
    parameter  int Vectors    = 4,   // in a slot
    parameter  int Bits       = 32,  // width of a vector
    parameter  int TagBits    = 1,  // width of the tag, which is only passed on in the notice
    localparam int SlotBits   = $clog2(Slots),
    localparam int VectorBits = $clog2(Vectors)
) (
    input logic clk_i,
    input logic rst_ni,

    // All inputs except the data are sampled with an operand's first vector. That vector waits
    // until the previous notice has been accepted and may_begin_i is high.
    input  logic                  may_begin_i,
    input  logic                  valid_i,
    output logic                  ready_o,
    input  logic [  SlotBits-1:0] slot_i,
    input  logic [VectorBits-1:0] last_vector_i,
    input  logic [   TagBits-1:0] tag_i,
    input  logic [      Bits-1:0] data_i,

    output logic                  notice_valid_o,
    input  logic                  notice_ready_i,
    output logic [  SlotBits-1:0] notice_slot_o,
    output logic [VectorBits-1:0] notice_last_vector_o,
    output logic [   TagBits-1:0] notice_tag_o,

    // is_behind_o is high if the wanted vector belongs to the arriving operand and has not been
    // written yet.
    input  logic [  SlotBits-1:0] wanted_slot_i,
    input  logic [VectorBits-1:0] wanted_vector_i,
    output logic                  is_behind_o,

    // The address is {slot, vector}. The data comes one cycle after the address.
    input  logic                           read_i,
    input  logic [SlotBits+VectorBits-1:0] read_address_i,
    output logic [               Bits-1:0] read_data_o
);
  logic [VectorBits-1:0] written_q;  // vectors written so far of the arriving operand
  logic is_filling, writes, begins, ends;

  assign is_filling = written_q != '0;
  assign ready_o = is_filling || (may_begin_i && !notice_valid_o);
  assign writes = valid_i && ready_o;
  assign begins = writes && !is_filling;
  assign ends = written_q == (is_filling ? notice_last_vector_o : last_vector_i);
  assign is_behind_o = is_filling && notice_slot_o == wanted_slot_i && written_q <= wanted_vector_i;

  ram #(
      .Words(Slots << VectorBits),
      .Bits (Bits)
  ) memory (
      .clk_i,
      .write_i(writes),
      .write_address_i({is_filling ? notice_slot_o : slot_i, written_q}),
      .write_data_i(data_i),
      .read_i,
      .read_address_i,
      .read_data_o
  );

  always_ff @(posedge clk_i) begin
    if (begins) begin
      notice_slot_o <= slot_i;
      notice_last_vector_o <= last_vector_i;
      notice_tag_o <= tag_i;
    end
    if (!rst_ni) begin
      written_q <= '0;
      notice_valid_o <= 1'b0;
    end else begin
      if (writes) written_q <= ends ? '0 : written_q + 1'b1;
      notice_valid_o <= begins || (notice_valid_o && !notice_ready_i);
    end
  end

`ifndef SYNTHESIS
  handshake_check #(
      .Bits(SlotBits + VectorBits + TagBits + Bits)
  ) input_check (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_i(ready_o),
      .data_i ({slot_i, last_vector_i, tag_i, data_i})
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni && begins) begin
      begin : slot_exists
        assert (32'(slot_i) < Slots);
      end
      begin : operand_fits_its_slot
        assert (32'(last_vector_i) < Vectors);
      end
    end
  end
`endif
endmodule
