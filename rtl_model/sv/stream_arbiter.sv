// Merges several ready/valid streams in round robin, into a registered output. It can pass one word
// in every cycle.
module stream_arbiter #(
    parameter  int Inputs    = 8,  // at least 2
    parameter  int Bits      = 8,
    localparam int InputBits = $clog2(Inputs)
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic [     Inputs-1:0] in_valid_i,
    output logic [     Inputs-1:0] in_ready_o,
    input  logic [Inputs*Bits-1:0] in_data_i,
    output logic                   out_valid_o,
    input  logic                   out_ready_i,
    output logic [  InputBits-1:0] out_input_o,
    output logic [       Bits-1:0] out_data_o
);
  logic [InputBits-1:0] choice;
  logic takes;

  assign takes = in_valid_i != '0 && (!out_valid_o || out_ready_i);
  assign in_ready_o = Inputs'(takes) << choice;

  round_robin #(
      .Count(Inputs)
  ) turns (
      .clk_i,
      .rst_ni,
      .request_i(in_valid_i),
      .choice_o (choice),
      .serve_i  (takes)
  );

  always_ff @(posedge clk_i) begin
    out_valid_o <= takes || (out_valid_o && !out_ready_i);
    if (takes) begin
      out_input_o <= choice;
      for (int in = 0; in < Inputs; in++) begin
        if (32'(choice) == in) out_data_o <= in_data_i[in*Bits+:Bits];
      end
    end
    if (!rst_ni) {out_valid_o, out_input_o, out_data_o} <= '0;
  end

  handshake_check #(
      .Bits(InputBits + Bits)
  ) output_check (
      .clk_i,
      .rst_ni,
      .valid_i(out_valid_o),
      .ready_i(out_ready_i),
      .data_i ({out_input_o, out_data_o})
  );
endmodule
