// Adaptive routing: chooses the least loaded of a packet's candidate ports, and breaks ties at
// random. It accepts one request per cycle. If the request has a candidate, the answer comes in the
// next cycle.
module route_selector #(
    parameter  int Ports     = 8,
    parameter  int LevelBits = 8,
    localparam int PortBits  = Ports > 1 ? $clog2(Ports) : 1
) (
    input  logic                       clk_i,
    input  logic                       rst_ni,
    input  logic [               31:0] seed_i,
    input  logic                       request_i,
    input  logic [          Ports-1:0] candidates_i,
    input  logic [Ports*LevelBits-1:0] levels_i,
    output logic                       valid_o,
    output logic [       PortBits-1:0] port_o
);
  localparam int CountBits = $clog2(Ports + 1);

  logic [15:0] draw, unused_draw;
  logic [Ports-1:0] least, lower;
  logic [CountBits-1:0] ties, rank, passed;
  logic [PortBits-1:0] choice;

  xorshift lfsr (
      .clk_i,
      .rst_ni,
      .seed_i,
      .step_i(request_i),
      .draw_o({draw, unused_draw})
  );

  // Finds the minimum level one bit at a time, from the top bit down, which needs no comparator. At
  // each bit, the candidates with a 1 drop out, unless all of them have a 1.
  always_comb begin
    least = candidates_i;
    for (int position = LevelBits - 1; position >= 0; position--) begin
      for (int port = 0; port < Ports; port++) begin
        lower[port] = least[port] && !levels_i[port*LevelBits+position];
      end
      if (lower != '0) least = lower;
    end
  end

  always_comb begin
    ties = '0;
    for (int port = 0; port < Ports; port++) ties = ties + CountBits'(least[port]);
    rank   = CountBits'((CountBits + 16)'(draw) * (CountBits + 16)'(ties) >> 16);
    choice = '0;
    passed = '0;
    for (int port = 0; port < Ports; port++) begin
      if (least[port] && passed == rank) choice = PortBits'(port);
      passed = passed + CountBits'(least[port]);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      port_o  <= '0;
    end else begin
      valid_o <= request_i && candidates_i != '0;
      if (request_i) port_o <= choice;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && request_i && candidates_i != '0) begin : choice_is_candidate
      assert (rank < ties && candidates_i[choice]);
    end
  end
`endif
endmodule
