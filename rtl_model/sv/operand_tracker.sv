// Records, for each slot of a reduction_engine, the set of children whose operands have arrived. In
// each cycle it chooses one child's notice in round robin, and accepts all notices for the same
// slot. In the next cycle it reports whether the slot has all its operands, and if so it empties
// the slot's set. After a reset, it clears one set per cycle.
module operand_tracker #(
    parameter  int Children  = 4,
    parameter  int Slots     = 4,
    parameter  int TagBits   = 1,  // width of the tag, which is passed on from a slot's last notice
    localparam int ChildBits = $clog2(Children),
    localparam int SlotBits  = $clog2(Slots)
) (
    input  logic clk_i,
    input  logic rst_ni,
    output logic is_clear_o,  // all sets are cleared; no notice may come before this
    output logic is_busy_o,

    // One notice per child. The notice's slot needs operands from children 0 to last_child.
    input  logic [          Children-1:0] notice_valid_i,
    output logic [          Children-1:0] notice_ready_o,
    input  logic [ Children*SlotBits-1:0] notice_slot_i,
    input  logic [Children*ChildBits-1:0] notice_last_child_i,
    input  logic [  Children*TagBits-1:0] notice_tag_i,

    output logic                 full_valid_o,
    output logic [ SlotBits-1:0] full_slot_o,
    output logic [ChildBits-1:0] full_last_child_o,
    output logic [  TagBits-1:0] full_tag_o
);
  // Choose a notice, and read its slot's set.
  logic has_notice;
  logic [ChildBits-1:0] chosen;
  logic [SlotBits-1:0] chosen_slot;

  assign has_notice = notice_valid_i != '0;
  assign chosen_slot = notice_slot_i[chosen*SlotBits+:SlotBits];

  for (genvar child = 0; child < Children; child++) begin : gen_child
    assign notice_ready_o[child] = notice_slot_i[child*SlotBits+:SlotBits] == chosen_slot;
  end

  round_robin #(
      .Count(Children)
  ) turns (
      .clk_i,
      .rst_ni,
      .request_i(notice_valid_i),
      .choice_o (chosen),
      .serve_i  (has_notice)
  );

  // Add the children, and write the set back.
  logic is_noting_q;
  logic [Children-1:0] arrived_q, present, awaited;

  assign awaited = ~({{(Children - 1) {1'b1}}, 1'b0} << full_last_child_o);
  assign full_valid_o = is_noting_q && (present | arrived_q) == awaited;
  assign is_busy_o = !is_clear_o || has_notice || is_noting_q;

  forwarding_ram #(
      .Words(Slots),
      .Bits (Children)
  ) sets (
      .clk_i,
      .write_i(is_noting_q || !is_clear_o),
      .write_address_i(full_slot_o),
      .write_data_i(is_noting_q && !full_valid_o ? present | arrived_q : '0),
      .read_i(has_notice),
      .read_address_i(chosen_slot),
      .read_data_o(present)
  );

  always_ff @(posedge clk_i) begin
    is_noting_q <= rst_ni && has_notice;
    if (has_notice) begin
      arrived_q <= notice_valid_i & notice_ready_o;
      full_last_child_o <= notice_last_child_i[chosen*ChildBits+:ChildBits];
      full_tag_o <= notice_tag_i[chosen*TagBits+:TagBits];
    end
    if (!rst_ni) begin
      is_clear_o  <= 1'b0;
      full_slot_o <= '0;
    end else if (!is_clear_o) begin
      is_clear_o  <= 32'(full_slot_o) == Slots - 1;
      full_slot_o <= full_slot_o + 1'b1;
    end else if (has_notice) begin
      full_slot_o <= chosen_slot;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && has_notice) begin : sets_are_clear
      assert (is_clear_o);
    end
    if (rst_ni && is_noting_q) begin
      begin : children_come_once
        assert ((present & arrived_q) == '0);
      end
      begin : children_exist
        assert (32'(full_last_child_o) < Children);
      end
      begin : children_are_awaited
        assert (((present | arrived_q) & ~awaited) == '0);
      end
    end
  end
`endif
endmodule
