// The shipped reduction engine, for four children and vectors of 4 B, wrapped as a user's own
// design. Each of its extra inputs turns on one bug.
module faulty_engine #(
    parameter int Children = 4,
    parameter int Words    = 1,
    parameter int Slots    = 16,
    parameter int Vectors  = 1024
) (
    input logic clk_i,
    input logic rst_ni,

    input logic       swaps_children_i,  // children 2 and 3; changes only the order of additions
    input logic       flips_bit_i,
    input logic       names_wrong_slot_i,
    input logic       forgets_child_i,   // child 3
    input logic       is_mute_i,
    input logic [3:0] rest_cycles_i,     // idle cycles after each vector of a result

    input  logic [  3:0] operand_valid_i,
    output logic [  3:0] operand_ready_o,
    input  logic [ 15:0] operand_slot_i,
    input  logic [ 39:0] operand_last_vector_i,
    input  logic [  7:0] operand_last_child_i,
    input  logic [  7:0] operand_format_i,
    input  logic [ 11:0] operand_operation_i,
    input  logic [127:0] operand_data_i,

    output logic        sum_valid_o,
    input  logic        sum_ready_i,
    output logic [ 3:0] sum_slot_o,
    output logic        sum_last_o,
    output logic [31:0] sum_data_o,

    output logic is_combining_o,
    output logic is_idle_o
);
  `define IN_ORDER(fields, bits) \
      (swaps_children_i ? {fields[2*bits+:bits], fields[3*bits+:bits], fields[0+:2*bits]} : fields)

  logic [3:0] ready, slot, rest_q;
  logic [31:0] data;
  logic has_result, is_resting;

  reduction_engine #(
      .Children(Children),
      .Alus    (2),
      .Words   (Words),
      .Slots   (Slots),
      .Vectors (Vectors)
  ) engine (
      .clk_i,
      .rst_ni,
      .operand_valid_i(`IN_ORDER(operand_valid_i, 1) & {!forgets_child_i, 3'b111}),
      .operand_ready_o(ready),
      .operand_slot_i(`IN_ORDER(operand_slot_i, 4)),
      .operand_last_vector_i(`IN_ORDER(operand_last_vector_i, 10)),
      .operand_last_child_i(forgets_child_i ? {4{2'd2}} : `IN_ORDER(operand_last_child_i, 2)),
      .operand_format_i(`IN_ORDER(operand_format_i, 2)),
      .operand_operation_i(`IN_ORDER(operand_operation_i, 3)),
      .operand_data_i(`IN_ORDER(operand_data_i, 32)),
      .result_valid_o(has_result),
      .result_ready_i(sum_ready_i && !is_resting),
      .result_slot_o(slot),
      .result_last_o(sum_last_o),
      .result_data_o(data),
      .is_combining_o,
      .is_idle_o
  );

  assign is_resting = rest_q != '0 || is_mute_i;
  assign operand_ready_o = `IN_ORDER(ready, 1);
  assign sum_valid_o = has_result && !is_resting;
  assign sum_slot_o = slot ^ {names_wrong_slot_i, 3'b000};
  assign sum_data_o = data ^ {1'b0, flips_bit_i, 30'b0};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) rest_q <= '0;
    else if (sum_valid_o && sum_ready_i) rest_q <= rest_cycles_i;
    else if (rest_q != '0) rest_q <= rest_q - 1'b1;
  end
endmodule
