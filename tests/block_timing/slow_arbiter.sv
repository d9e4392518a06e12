// The shipped arbiter, with its grants 200 cycles late. After each matching it is not ready for
// rest_i cycles. With mute_i it grants nothing.
module slow_arbiter #(
    parameter int Ports      = 8,
    parameter int Lanes      = 8,
    parameter int Iterations = 4
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic [           19:0] rest_i,
    input  logic                   mute_i,
    input  logic [            2:0] iterations_i,
    input  logic [           15:0] turn_bytes_i,
    input  logic [Ports*Ports-1:0] request_i,
    input  logic [    Ports*3-1:0] lane_i,
    output logic [Ports*Ports-1:0] grant_o,
    input  logic                   commit_i,
    input  logic [   Ports*16-1:0] bytes_i,
    output logic                   ready_o
);
  localparam int Lag = 200;

  logic [Ports*Ports-1:0] grant, line_q[Lag];
  logic [ 7:0] place_q;
  logic [19:0] rest_q;

  islip #(
      .Ports(Ports),
      .Lanes(Lanes),
      .Iterations(Iterations)
  ) arbiter (
      .grant_o (grant),
      .commit_i(commit_i && ready_o),
      .*
  );

  assign ready_o = rest_q == '0;
  assign grant_o = mute_i ? '0 : line_q[place_q];

  always_ff @(posedge clk_i) begin
    line_q[place_q] <= grant;
    place_q <= !rst_ni || place_q == 8'(Lag - 1) ? '0 : place_q + 1'b1;
    rest_q <= !rst_ni ? '0 : !ready_o ? rest_q - 1'b1 : commit_i ? rest_i : '0;
  end
endmodule
