// Reduces the packets of a tree's children to one packet. Each child has its own input, on which it
// sends operands for numbered slots, in any order. When the first vector of every operand of a slot
// has arrived, the engine starts to combine the slot. The order is always ((child 0, child 1),
// child 2) and so on, regardless of which operand arrived first.
//
// A chain of Alus ALUs combines that many children in one pass over the slot, at one vector per
// cycle. The accumulator memory holds the partial sums between passes. A pass starts at least 3 *
// Alus + 4 cycles after the previous pass of the same slot. If one pass is enough and the engine is
// otherwise idle, a result vector comes out 3 * Alus + 10 cycles after the last operand's vector
// went in.
//
// A result that is not accepted stalls the passes, so their slots stay in use. The caller may reuse
// a slot when the last vector of its result has left. Results come in the order in which their
// slots became complete.
module reduction_engine #(
    parameter  int Children   = 4,  // at least 2
    parameter  int Alus       = 2,  // at most Children
    parameter  int Words      = 1,  // 32-bit words in a vector
    parameter  int Slots      = 4,  // at least 2
    parameter  int Vectors    = 4,  // in a slot; at least 2
    localparam int ChildBits  = $clog2(Children),
    localparam int SlotBits   = $clog2(Slots),
    localparam int VectorBits = $clog2(Vectors),
    localparam int Bits       = 32 * Words
) (
    input logic clk_i,
    input logic rst_ni,

    // One input per child. An operand consists of vectors 0 to last_vector, and its slot needs
    // operands from children 0 to last_child. All fields except the data are sampled with the first
    // vector, and must be the same for all operands of a slot. reduction_alu describes the format
    // and the operation. No input is ready for Slots cycles after a reset. An input is also not
    // ready for a first vector until the tracker has recorded the child's previous operand.
    input  logic [           Children-1:0] operand_valid_i,
    output logic [           Children-1:0] operand_ready_o,
    input  logic [  Children*SlotBits-1:0] operand_slot_i,
    input  logic [Children*VectorBits-1:0] operand_last_vector_i,
    input  logic [ Children*ChildBits-1:0] operand_last_child_i,
    input  logic [         Children*2-1:0] operand_format_i,
    input  logic [         Children*3-1:0] operand_operation_i,
    input  logic [      Children*Bits-1:0] operand_data_i,

    output logic                result_valid_o,
    input  logic                result_ready_i,
    output logic [SlotBits-1:0] result_slot_o,
    output logic                result_last_o,
    output logic [    Bits-1:0] result_data_o,

    output logic is_combining_o,  // a slot is using the ALUs
    output logic is_idle_o        // nothing changes until the next operand
);
  localparam int Passes = (Children + Alus - 1) / Alus;
  localparam int PassBits = Passes > 1 ? $clog2(Passes) : 1;
  localparam int KindBits = 5;  // a format and an operation
  localparam int TagBits = VectorBits + KindBits;
  localparam logic [2:0] Or = 4;

  // A step is one vector of one pass. The operand of ALU k is read in stage 3k, is selected in
  // stage 3k + 1, and enters the ALU in stage 3k + 2.
  localparam int Stages = 3 * Alus + 3;
  localparam int Last = Stages - 1;
  // The result FIFO is deep enough to sustain one result per cycle.
  localparam int ResultWords = Stages + 3;
  localparam int CreditBits = $clog2(ResultWords) + 1;

  // The slot that is being combined, and its next step.
  logic has_job;
  logic [SlotBits-1:0] job_slot;
  logic [ChildBits-1:0] job_last_child;
  logic [VectorBits-1:0] job_last_vector, next_vector_q;
  logic [KindBits-1:0] job_kind;
  logic [PassBits-1:0] next_pass_q;

  // The step in each pipeline stage.
  logic [Stages-1:0] is_step_q, is_last_pass_q, is_last_vector_q;
  logic [SlotBits-1:0] slot_q[Stages];
  logic [VectorBits-1:0] vector_q[Stages];
  logic [PassBits-1:0] pass_q[Stages];
  logic [ChildBits-1:0] last_child_q[Stages];
  logic [KindBits-1:0] kind_q[Stages];

  // Operands.
  logic is_clear, is_tracking;
  logic [Children-1:0] notice_valid, notice_ready, is_behind;
  logic [Children*SlotBits-1:0] notice_slot;
  logic [Children*ChildBits-1:0] notice_last_child;
  logic [Children*TagBits-1:0] notice_tag;
  logic [Children*Bits-1:0] operands;

  for (genvar child = 0; child < Children; child++) begin : gen_child
    localparam int Stage = 3 * (child % Alus);
    // Yosys 0.23 cannot connect an array's element to a port.
    logic [SlotBits+VectorBits-1:0] address;
    assign address = {slot_q[Stage], vector_q[Stage]};

    operand_bank #(
        .Slots  (Slots),
        .Vectors(Vectors),
        .Bits   (Bits),
        .TagBits(ChildBits + KindBits)
    ) bank (
        .clk_i,
        .rst_ni,
        .may_begin_i(is_clear),
        .valid_i(operand_valid_i[child]),
        .ready_o(operand_ready_o[child]),
        .slot_i(operand_slot_i[child*SlotBits+:SlotBits]),
        .last_vector_i(operand_last_vector_i[child*VectorBits+:VectorBits]),
        .tag_i({
          operand_last_child_i[child*ChildBits+:ChildBits],
          operand_format_i[child*2+:2],
          operand_operation_i[child*3+:3]
        }),
        .data_i(operand_data_i[child*Bits+:Bits]),
        .notice_valid_o(notice_valid[child]),
        .notice_ready_i(notice_ready[child]),
        .notice_slot_o(notice_slot[child*SlotBits+:SlotBits]),
        .notice_last_vector_o(notice_tag[child*TagBits+KindBits+:VectorBits]),
        .notice_tag_o({
          notice_last_child[child*ChildBits+:ChildBits], notice_tag[child*TagBits+:KindBits]
        }),
        .wanted_slot_i(job_slot),
        .wanted_vector_i(next_vector_q),
        .is_behind_o(is_behind[child]),
        .read_i(is_step_q[Stage] && 32'(pass_q[Stage]) == child / Alus),
        .read_address_i(address),
        .read_data_o(operands[child*Bits+:Bits])
    );
  end

  // A slot that has all of its operands is queued as a job.
  logic is_full, has_room_for_job, issues, is_last_pass, is_last_vector;
  logic [SlotBits-1:0] full_slot;
  logic [ChildBits-1:0] full_last_child;
  logic [TagBits-1:0] full_tag;

  operand_tracker #(
      .Children(Children),
      .Slots   (Slots),
      .TagBits (TagBits)
  ) tracker (
      .clk_i,
      .rst_ni,
      .is_clear_o(is_clear),
      .is_busy_o(is_tracking),
      .notice_valid_i(notice_valid),
      .notice_ready_o(notice_ready),
      .notice_slot_i(notice_slot),
      .notice_last_child_i(notice_last_child),
      .notice_tag_i(notice_tag),
      .full_valid_o(is_full),
      .full_slot_o(full_slot),
      .full_last_child_o(full_last_child),
      .full_tag_o(full_tag)
  );

  ram_fifo #(
      .Words(Slots),
      .Bits (SlotBits + ChildBits + TagBits)
  ) jobs (
      .clk_i,
      .rst_ni,
      .in_valid_i(is_full),
      .in_ready_o(has_room_for_job),
      .in_data_i({full_slot, full_last_child, full_tag}),
      .out_valid_o(has_job),
      .out_ready_i(issues && is_last_pass && is_last_vector),
      .out_data_o({job_slot, job_last_child, job_last_vector, job_kind})
  );

  // A step is issued only when everything that it reads has been written, and there is room for its
  // result. So the stages never stall.
  logic [VectorBits:0] unread_sums_q;
  logic [CreditBits-1:0] result_credits_q;
  logic keeps_sum, frees_credit;

  assign is_last_pass = 32'(job_last_child) < (32'(next_pass_q) + 1) * Alus;
  assign is_last_vector = next_vector_q == job_last_vector;
  assign issues = has_job && is_behind == '0 && (next_pass_q == '0 || unread_sums_q != '0) &&
                  (!is_last_pass || result_credits_q != '0);
  assign keeps_sum = is_step_q[Last] && !is_last_pass_q[Last];
  assign is_combining_o = has_job;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      next_vector_q <= '0;
      next_pass_q <= '0;
      unread_sums_q <= '0;
      result_credits_q <= CreditBits'(ResultWords);
      is_step_q <= '0;
    end else begin
      if (issues) next_vector_q <= is_last_vector ? '0 : next_vector_q + 1'b1;
      if (issues && is_last_vector) next_pass_q <= is_last_pass ? '0 : next_pass_q + 1'b1;
      if (keeps_sum != (issues && next_pass_q != '0))
        unread_sums_q <= keeps_sum ? unread_sums_q + 1'b1 : unread_sums_q - 1'b1;
      if (frees_credit != (issues && is_last_pass))
        result_credits_q <= frees_credit ? result_credits_q + 1'b1 : result_credits_q - 1'b1;
      is_step_q <= {is_step_q[Last-1:0], issues};
    end
    is_last_pass_q <= {is_last_pass_q[Last-1:0], is_last_pass};
    is_last_vector_q <= {is_last_vector_q[Last-1:0], is_last_vector};
    slot_q[0] <= job_slot;
    vector_q[0] <= next_vector_q;
    pass_q[0] <= next_pass_q;
    last_child_q[0] <= job_last_child;
    kind_q[0] <= job_kind;
  end

  for (genvar stage = 1; stage < Stages; stage++) begin : gen_stage
    always_ff @(posedge clk_i) begin
      slot_q[stage] <= slot_q[stage-1];
      vector_q[stage] <= vector_q[stage-1];
      pass_q[stage] <= pass_q[stage-1];
      last_child_q[stage] <= last_child_q[stage-1];
      kind_q[stage] <= kind_q[stage-1];
    end
  end

  // The ALU chain. An OR with zero passes a vector through unchanged. That is used for child 0's
  // vector, and for the sums of a tree that has no more children to add.
  logic [Bits-1:0] accumulated, carried_q;
  logic [(Alus+1)*Bits-1:0] sums;  // into each ALU, and out of the last
  logic [Alus-1:0] alu_is_ready, has_sum;
  logic [VectorBits-1:0] entering_vector, leaving_vector;

  assign entering_vector = vector_q[0];
  assign leaving_vector = vector_q[Last];

  ram #(
      .Words(Vectors),
      .Bits (Bits)
  ) accumulators (
      .clk_i,
      .write_i(keeps_sum),
      .write_address_i(leaving_vector),
      .write_data_i(sums[Alus*Bits+:Bits]),
      .read_i(is_step_q[0] && pass_q[0] != '0),
      .read_address_i(entering_vector),
      .read_data_o(accumulated)
  );

  always_ff @(posedge clk_i) carried_q <= pass_q[1] == '0 ? '0 : accumulated;
  assign sums[0+:Bits] = carried_q;

  for (genvar alu = 0; alu < Alus; alu++) begin : gen_alu
    localparam int Stage = 3 * alu + 1;
    logic [Bits-1:0] operand, operand_q;
    logic [2:0] operation, operation_q;
    logic [1:0] format_q;

    always_comb begin
      operand   = '0;
      operation = Or;
      for (int child = alu; child < Children; child += Alus) begin
        if (32'(pass_q[Stage]) == child / Alus && 32'(last_child_q[Stage]) + 1 > child) begin
          operand = operands[child*Bits+:Bits];
          if (child != 0) operation = kind_q[Stage][2:0];
        end
      end
    end

    always_ff @(posedge clk_i) begin
      operand_q <= operand;
      operation_q <= operation;
      format_q <= kind_q[Stage][4:3];
    end

    reduction_alu #(
        .Words(Words)
    ) unit (
        .clk_i,
        .rst_ni,
        .operands_valid_i(is_step_q[Stage+1]),
        .operands_ready_o(alu_is_ready[alu]),
        .format_i(format_q),
        .operation_i(operation_q),
        .a_i(sums[alu*Bits+:Bits]),
        .b_i(operand_q),
        .result_valid_o(has_sum[alu]),
        .result_ready_i(1'b1),
        .result_o(sums[(alu+1)*Bits+:Bits])
    );
  end

  // Results.
  logic makes_result, has_room_for_result, has_result, may_offer, ends_result;
  logic [SlotBits+Bits:0] result;
  logic [SlotBits:0] full_slots_q;  // complete slots whose results have not yet left

  assign makes_result = is_step_q[Last] && is_last_pass_q[Last];
  assign may_offer = !result_valid_o || result_ready_i;
  assign frees_credit = has_result && may_offer;
  assign ends_result = result_valid_o && result_ready_i && result_last_o;

  ram_fifo #(
      .Words(ResultWords),
      .Bits (SlotBits + 1 + Bits)
  ) results (
      .clk_i,
      .rst_ni,
      .in_valid_i(makes_result),
      .in_ready_o(has_room_for_result),
      .in_data_i({slot_q[Last], is_last_vector_q[Last], sums[Alus*Bits+:Bits]}),
      .out_valid_o(has_result),
      .out_ready_i(may_offer),
      .out_data_o(result)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {result_valid_o, result_slot_o, result_last_o, result_data_o} <= '0;
      full_slots_q <= '0;
      is_idle_o <= 1'b0;
    end else begin
      if (may_offer) result_valid_o <= has_result;
      if (frees_credit) {result_slot_o, result_last_o, result_data_o} <= result;
      if (is_full != ends_result)
        full_slots_q <= is_full ? full_slots_q + 1'b1 : full_slots_q - 1'b1;
      is_idle_o <= operand_valid_i == '0 && !is_tracking && full_slots_q == '0;
    end
  end

`ifndef SYNTHESIS
  logic [Slots-1:0] is_slot_full_q;

  handshake_check #(
      .Bits(SlotBits + 1 + Bits)
  ) result_check (
      .clk_i,
      .rst_ni,
      .valid_i(result_valid_o),
      .ready_i(result_ready_i),
      .data_i ({result_slot_o, result_last_o, result_data_o})
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      is_slot_full_q <= '0;
    end else begin
      if (is_full) begin
        is_slot_full_q[full_slot] <= 1'b1;
        begin : job_has_room
          assert (has_room_for_job);
        end
      end
      if (ends_result) begin
        is_slot_full_q[result_slot_o] <= 1'b0;
        begin : result_is_of_a_full_slot
          assert (is_slot_full_q[result_slot_o]);
        end
      end
      if (makes_result) begin : result_has_room
        assert (has_room_for_result);
      end
      begin : chain_keeps_step
        assert (alu_is_ready == '1 && has_sum[Alus-1] == is_step_q[Last]);
      end
      begin : counters_are_in_range
        assert (32'(unread_sums_q) <= Vectors && 32'(result_credits_q) <= ResultWords &&
              32'(full_slots_q) <= Slots);
      end
    end
  end

  for (genvar child = 0; child < Children; child++) begin : gen_check
    always_ff @(posedge clk_i) begin
      if (rst_ni && notice_valid[child])
        begin : slot_is_free
          assert (!is_slot_full_q[notice_slot[child*SlotBits+:SlotBits]]);
        end
    end
  end
`endif
endmodule
