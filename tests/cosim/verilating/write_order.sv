// Writes one element of `values_q` twice in each cycle. The second write must win.
module write_order (
    input  logic       clk,
    input  logic       first_i,
    input  logic       second_i,
    input  logic [1:0] first_index_i,
    input  logic [1:0] second_index_i,
    input  logic [7:0] value_i,
    output logic [7:0] value_o,
    output logic [7:0] other_o
);
  logic [7:0] others_q[4], values_q[4];

  assign value_o = values_q[second_index_i];
  assign other_o = others_q[second_index_i];

  always_ff @(posedge clk) begin
    if (first_i) begin
      others_q[first_index_i] <= value_i;
      values_q[first_index_i] <= others_q[value_i[1:0]];
    end
    if (second_i) values_q[second_index_i] <= value_i;
  end
endmodule
