// The pipelined form of islip. It computes the same matching within one cycle, but takes a packet's
// size in the cycle after the grant. So there is no adder between a match and the pointers.
//
// A grant in the first iteration moves the output's pointer to the granted input. At the next edge
// the pointer advances, unless another packet of the same size fits into turn_cells_i. This differs
// from islip only if the output is matched again in between, which can add one packet to an input's
// turn.
module pipelined_islip #(
    parameter  int Ports      = 4,
    parameter  int Lanes      = 2,
    parameter  int Iterations = 2,
    parameter  int SizeBits   = 7,
    localparam int LaneBits   = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic [      SizeBits-1:0] turn_cells_i,
    // Indexed by output and then by input. A grant acts as the ready signal of its request. All
    // requests to an output are for the lane that lane_i gives for that output.
    input  logic [   Ports*Ports-1:0] request_i,
    input  logic [Ports*LaneBits-1:0] lane_i,
    output logic [   Ports*Ports-1:0] grant_o,
    // By output: the size of the packet that was granted at the last edge.
    input  logic [Ports*SizeBits-1:0] cells_i
);
  // A pointer is stored as a mask of the ports from the pointer to the last port, so it needs no
  // decoder.
  function automatic logic [Ports-1:0] onward(logic [Ports-1:0] ports);
    onward = ports;
    for (int port = 1; port < Ports; port++) onward[port] = onward[port] || onward[port-1];
  endfunction

  function automatic logic [Ports-1:0] first(logic [Ports-1:0] ports, logic [Ports-1:0] pointer);
    first = (ports & pointer) != '0 ? ports & pointer : ports;
    first = first & ~(onward(first) << 1);
  endfunction

  function automatic logic [Ports*Ports-1:0] transposed(logic [Ports*Ports-1:0] matrix);
    for (int pair = 0; pair < Ports * Ports; pair++) begin
      transposed[pair] = matrix[pair%Ports*Ports+pair/Ports];
    end
  endfunction

  logic [Ports*Ports-1:0] grant_pointers, offers, first_grants;  // by output
  logic [Ports*Ports-1:0] accept_pointers_q, accepts, first_accepts;  // by input
  logic [Ports-1:0] offered, unmatched;  // sets of inputs; an input with an offer is always matched

  always_comb begin
    {grant_o, first_accepts, offered} = '0;
    for (int iteration = 0; iteration < Iterations; iteration++) begin
      // The outputs can choose while the previous iteration's offers are still being accepted.
      unmatched = ~offered;
      for (int out = 0; out < Ports; out++) begin
        offers[out*Ports+:Ports] = grant_o[out*Ports+:Ports] != '0 ? '0 :
            first(request_i[out*Ports+:Ports] & unmatched, grant_pointers[out*Ports+:Ports]);
        offered = offered | offers[out*Ports+:Ports];
      end
      accepts = transposed(offers);
      for (int in = 0; in < Ports; in++) begin
        accepts[in*Ports+:Ports] =
            first(accepts[in*Ports+:Ports], accept_pointers_q[in*Ports+:Ports]);
      end
      grant_o = grant_o | transposed(accepts);
      if (iteration == 0) first_accepts = accepts;
    end
  end

  assign first_grants = transposed(first_accepts);

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    logic [Lanes*Ports-1:0] pointers_q;
    logic [Lanes*SizeBits-1:0] turns_q;  // cells sent in this turn by the input at the pointer
    logic [LaneBits-1:0] lane, counted_lane_q;
    logic [SizeBits+1:0] cells, so_far;
    logic [Ports-1:0] pointer, granted, accepted;
    logic counts_q, continued_q, continues, ends, starts_count;

    assign lane = lane_i[port*LaneBits+:LaneBits];
    assign pointer = pointers_q[lane*Ports+:Ports];
    assign grant_pointers[port*Ports+:Ports] = pointer;
    assign granted = first_grants[port*Ports+:Ports];
    assign accepted = first_accepts[port*Ports+:Ports];
    assign continues = (granted & pointer & ~(pointer << 1)) != '0;

    assign cells = (SizeBits + 2)'(cells_i[port*SizeBits+:SizeBits]);
    assign so_far =
        cells + (continued_q ? (SizeBits + 2)'(turns_q[counted_lane_q*SizeBits+:SizeBits]) : '0);
    assign ends = counts_q && so_far + cells > (SizeBits + 2)'(turn_cells_i);
    // A grant that comes just as its input's turn ends must not move the pointer back to that
    // input.
    assign starts_count = granted != '0 && !(ends && continues && lane == counted_lane_q);

    always_ff @(posedge clk_i) begin
      {counts_q, continued_q, counted_lane_q} <= {rst_ni && starts_count, continues, lane};
      for (int index = 0; index < Lanes; index++) begin
        if (counts_q && counted_lane_q == LaneBits'(index)) begin
          turns_q[index*SizeBits+:SizeBits] <= ends ? '0 : SizeBits'(so_far);
          pointers_q[index*Ports+:Ports] <= pointers_q[index*Ports+:Ports] << ends;
        end
        if (starts_count && lane == LaneBits'(index))
          pointers_q[index*Ports+:Ports] <= onward(granted);
      end
      if (accepted != '0) accept_pointers_q[port*Ports+:Ports] <= onward(accepted) << 1;
      if (!rst_ni) {pointers_q, turns_q, accept_pointers_q[port*Ports+:Ports]} <= '0;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin : output_grants_once
        assert ($onehot0(grant_o[port*Ports+:Ports]));
      end
    end
`endif
  end
endmodule
