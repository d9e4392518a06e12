// A 32-bit maximal-length LFSR (xorshift), which produces a whole new word at each step. Its value
// is never zero, so a state of zero means that it starts from the seed.
module xorshift (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [31:0] seed_i,  // not zero
    input  logic        step_i,  // consumes draw_o, and advances to the next value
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
