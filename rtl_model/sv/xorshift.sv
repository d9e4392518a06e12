// A 32-bit maximal-length LFSR that renews the whole word at each step. It is never zero, so zero
// stands for the seed.
module xorshift (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [31:0] seed_i,  // not zero
    input  logic        step_i,  // uses up draw_o
    output logic [31:0] draw_o
);
  logic [31:0] state_q;

  always_comb begin
    draw_o = state_q == '0 ? seed_i : state_q;
    draw_o = draw_o ^ draw_o << 13;
    draw_o = draw_o ^ draw_o >> 17;
    draw_o = draw_o ^ draw_o << 5;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) state_q <= '0;
    else if (step_i) state_q <= draw_o;
  end
endmodule
