// The pipelined form of route_selector. It chooses the least loaded of a packet's candidate ports,
// and uses draw_i to break ties. If the draw is a flow's hash and all levels are equal, this is
// ECMP.
//
// It accepts one request per cycle. It answers three cycles later, or four if LevelBits is above 4.
// It stalls while its answer is not accepted. tag_i is passed through unchanged.
module port_selector #(
    parameter  int Ports     = 8,  // at least 2
    parameter  int LevelBits = 4,  // at most 8
    parameter  int TagBits   = 1,
    localparam int PortBits  = $clog2(Ports)
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                       request_valid_i,
    output logic                       request_ready_o,
    input  logic [          Ports-1:0] candidates_i,
    input  logic [Ports*LevelBits-1:0] levels_i,
    input  logic [               15:0] draw_i,
    input  logic [        TagBits-1:0] tag_i,

    output logic                choice_valid_o,
    input  logic                choice_ready_i,
    output logic                is_found_o,      // there was a candidate
    output logic [PortBits-1:0] port_o,
    output logic [ TagBits-1:0] tag_o
);
  localparam int CountBits = $clog2(Ports + 1);
  localparam int BitsPerStage = 4;
  localparam int Sieves = (LevelBits + BitsPerStage - 1) / BitsPerStage;

  logic advances;
  assign advances = !choice_valid_o || choice_ready_i;
  assign request_ready_o = advances;

  // Finds the minimum level one bit at a time, from the top bit down. At each bit, the candidates
  // with a 1 drop out, unless all of them have a 1.
  function automatic logic [Ports-1:0] sieve(logic [Ports-1:0] candidates,
                                             logic [Ports*LevelBits-1:0] levels, int top);
    logic [Ports-1:0] lower;
    sieve = candidates;
    for (int position = LevelBits - 1; position >= 0; position--) begin
      for (int port = 0; port < Ports; port++) begin
        lower[port] = sieve[port] && !levels[port*LevelBits+position];
      end
      if (position < top && position >= top - BitsPerStage && lower != '0) sieve = lower;
    end
  endfunction

  logic sieved_valid_q;
  logic [Ports-1:0] sieved_q;
  logic [15:0] sieved_draw_q;
  logic [TagBits-1:0] sieved_tag_q;

  if (Sieves == 1) begin : gen_one_sieve
    always_ff @(posedge clk_i) begin
      if (advances && request_valid_i) begin
        sieved_q <= sieve(candidates_i, levels_i, LevelBits);
        {sieved_draw_q, sieved_tag_q} <= {draw_i, tag_i};
      end
      if (!rst_ni || advances) sieved_valid_q <= rst_ni && request_valid_i;
    end
  end else begin : gen_two_sieves
    logic valid_q;
    logic [Ports-1:0] candidates_q;
    logic [Ports*LevelBits-1:0] levels_q;
    logic [16+TagBits-1:0] rest_q;

    always_ff @(posedge clk_i) begin
      if (advances && request_valid_i) begin
        candidates_q <= sieve(candidates_i, levels_i, LevelBits);
        {levels_q, rest_q} <= {levels_i, draw_i, tag_i};
      end
      if (advances && valid_q) begin
        sieved_q <= sieve(candidates_q, levels_q, LevelBits - BitsPerStage);
        {sieved_draw_q, sieved_tag_q} <= rest_q;
      end
      if (!rst_ni) {sieved_valid_q, valid_q} <= '0;
      else if (advances) {sieved_valid_q, valid_q} <= {valid_q, request_valid_i};
    end
  end

  // The winner's rank among the tied ports is the draw, as a fraction, times the number of ties.
  function automatic logic [CountBits-1:0] count_below(logic [Ports-1:0] ports, int end_port);
    count_below = '0;
    for (int port = 0; port < Ports; port++) begin
      if (port < end_port) count_below = count_below + CountBits'(ports[port]);
    end
  endfunction

  logic ranked_valid_q;
  logic [Ports-1:0] ranked_q;
  logic [CountBits-1:0] rank_q;
  logic [TagBits-1:0] ranked_tag_q;

  always_ff @(posedge clk_i) begin
    if (advances && sieved_valid_q) begin
      rank_q <= CountBits'((CountBits + 16)'(sieved_draw_q) *
                           (CountBits + 16)'(count_below(sieved_q, Ports)) >> 16);
      {ranked_q, ranked_tag_q} <= {sieved_q, sieved_tag_q};
    end
    if (advances && ranked_valid_q) begin
      {is_found_o, port_o, tag_o} <= {ranked_q != '0, PortBits'(0), ranked_tag_q};
      for (int port = 0; port < Ports; port++) begin
        if (ranked_q[port] && count_below(ranked_q, port) == rank_q) port_o <= PortBits'(port);
      end
    end
    if (!rst_ni) {choice_valid_o, ranked_valid_q, is_found_o, port_o, tag_o} <= '0;
    else if (advances) {choice_valid_o, ranked_valid_q} <= {ranked_valid_q, sieved_valid_q};
  end

  handshake_check #(
      .Bits(1 + PortBits + TagBits)
  ) choice_check (
      .clk_i,
      .rst_ni,
      .valid_i(choice_valid_o),
      .ready_i(choice_ready_i),
      .data_i ({is_found_o, port_o, tag_o})
  );
endmodule
