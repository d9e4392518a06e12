// Measures the load of one output of pipelined_switch. The marker reads bound_cells_o: the cells in
// the switch that wait for this output, per lane. Adaptive routing reads level_o, which also counts
// the cells that the output has sent and whose credits have not come back.
//
// A packet that joins a queue at one edge shows in bound_cells_o after the next edge, and in
// level_o two edges after that.
module pipelined_load #(
    parameter  int Ports     = 4,
    parameter  int Lanes     = 2,
    parameter  int SizeBits  = 7,
    parameter  int CountBits = 14,
    parameter  int LevelBits = 8,
    localparam int LaneBits  = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings; see packet_switch.
    input logic [          3:0] level_shift_i,
    input logic [LevelBits-1:0] top_level_i,

    // By input: the packets that join a queue for this output.
    input logic [         Ports-1:0] joins_i,
    input logic [Ports*LaneBits-1:0] joining_lane_i,
    input logic [Ports*SizeBits-1:0] joining_cells_i,

    // See pipelined_output.
    input logic                starts_i,
    input logic [LaneBits-1:0] start_lane_i,
    input logic [SizeBits-1:0] start_cells_i,
    input logic [Lanes*12-1:0] credits_i,

    output logic [Lanes*CountBits-1:0] bound_cells_o,
    output logic [      LevelBits-1:0] level_o
);
  localparam int LoadBits = CountBits + $clog2(Lanes) + 1;

  logic [Lanes*LoadBits-1:0] lane_loads;
  logic [LoadBits-1:0] load, shifted;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    logic [CountBits-1:0] joining, joined_q, with_joined, bound_q;
    logic [LoadBits-1:0] load_q;
    logic [11:0] credits, most_credits_q, uncredited;
    logic starts;

    always_comb begin
      joining = '0;
      for (int in = 0; in < Ports; in++) begin
        if (joins_i[in] && joining_lane_i[in*LaneBits+:LaneBits] == LaneBits'(lane))
          joining = joining + CountBits'(joining_cells_i[in*SizeBits+:SizeBits]);
      end
    end

    assign starts = starts_i && start_lane_i == LaneBits'(lane);
    assign with_joined = bound_q + joined_q;
    assign credits = credits_i[lane*12+:12];
    // The peer first advertises its whole buffer, so the maximum credit seen is that buffer's size.
    assign uncredited = credits < most_credits_q ? most_credits_q - credits : '0;
    assign bound_cells_o[lane*CountBits+:CountBits] = bound_q;
    assign lane_loads[lane*LoadBits+:LoadBits] = load_q;

    always_ff @(posedge clk_i) begin
      joined_q <= joining;
      bound_q  <= starts ? with_joined - CountBits'(start_cells_i) : with_joined;
      load_q   <= LoadBits'(bound_q) + LoadBits'(uncredited);
      if (credits > most_credits_q) most_credits_q <= credits;
      if (!rst_ni) {joined_q, bound_q, load_q, most_credits_q} <= '0;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni && starts) begin : packet_was_counted
        assert (CountBits'(start_cells_i) <= bound_q);
      end
    end
`endif
  end

  always_comb begin
    load = '0;
    for (int lane = 0; lane < Lanes; lane++) load = load + lane_loads[lane*LoadBits+:LoadBits];
  end

  assign shifted = load >> level_shift_i;

  always_ff @(posedge clk_i) begin
    level_o <= shifted < LoadBits'(top_level_i) ? LevelBits'(shifted) : top_level_i;
  end
endmodule
