// The crossbar of pipelined_switch, with its arbiter. It matches inputs to outputs as
// switch_crossbar does. To keep the critical path short, a grant drives only registers and a list
// of packet sizes. The packet's cells follow four cycles later.
module pipelined_crossbar #(
    parameter  int Ports      = 4,
    parameter  int Lanes      = 2,
    parameter  int Iterations = 2,
    parameter  int SizeBits   = 7,
    localparam int Queues     = Ports * Lanes,
    localparam int PortBits   = $clog2(Ports),
    localparam int LaneBits   = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input logic                clk_i,
    input logic                rst_ni,
    input logic [SizeBits-1:0] turn_cells_i,

    // Indexed by input; see pipelined_input.
    input  logic [  Ports*Queues-1:0] head_valid_i,
    output logic [  Ports*Queues-1:0] head_ready_o,
    input  logic [         Ports-1:0] is_crossing_i,
    input  logic [   Ports*Ports-1:0] holds_i,
    input  logic [         Ports-1:0] granted_i,
    input  logic [Ports*PortBits-1:0] granted_port_i,
    input  logic [Ports*LaneBits-1:0] granted_lane_i,
    input  logic [Ports*SizeBits-1:0] granted_cells_i,
    input  logic [         Ports-1:0] cell_valid_i,
    input  logic [Ports*PortBits-1:0] cell_port_i,
    input  logic [Ports*LaneBits-1:0] cell_lane_i,
    input  logic [     Ports*512-1:0] cell_data_i,

    // Indexed by output; see pipelined_output.
    input  logic [   Ports*Lanes-1:0] has_room_i,
    output logic [         Ports-1:0] stage_o,
    output logic [Ports*LaneBits-1:0] stage_lane_o,
    output logic [Ports*SizeBits-1:0] stage_cells_o,
    output logic [         Ports-1:0] write_o,
    output logic [Ports*LaneBits-1:0] write_lane_o,
    output logic [     Ports*512-1:0] write_data_o
);
  logic [Ports*Ports-1:0] requests, grants;  // by output and then input
  logic [Ports*LaneBits-1:0] turn_lanes;

  pipelined_islip #(
      .Ports(Ports),
      .Lanes(Lanes),
      .Iterations(Iterations),
      .SizeBits(SizeBits)
  ) arbiter (
      .clk_i,
      .rst_ni,
      .turn_cells_i,
      .request_i(requests),
      .lane_i(turn_lanes),
      .grant_o(grants),
      .cells_i(stage_cells_o)
  );

  for (genvar out = 0; out < Ports; out++) begin : gen_output
    // Per input: the head packets that could cross if this output is free.
    logic [Ports*Lanes-1:0] waiting;
    logic [Ports-1:0] held_by, staged_by, written_by;
    logic [Lanes-1:0] wanted;
    logic [LaneBits-1:0] lane;
    logic [PortBits-1:0] stager, writer;

    for (genvar in = 0; in < Ports; in++) begin : gen_input
      localparam int First = in * Queues + out * Lanes;
      logic [Lanes-1:0] lanes;

      assign held_by[in] = holds_i[in*Ports+out];
      assign lanes =
          is_crossing_i[in] ? '0 : head_valid_i[First+:Lanes] & has_room_i[out*Lanes+:Lanes];
      assign waiting[in*Lanes+:Lanes] = lanes;
      assign requests[out*Ports+in] = lanes[lane] && held_by == '0;
      assign head_ready_o[First+:Lanes] = Lanes'(grants[out*Ports+in]) << lane;
      assign staged_by[in] =
          granted_i[in] && granted_port_i[in*PortBits+:PortBits] == PortBits'(out);
      assign written_by[in] =
          cell_valid_i[in] && cell_port_i[in*PortBits+:PortBits] == PortBits'(out);
    end

    always_comb begin
      wanted = '0;
      for (int in = 0; in < Ports; in++) wanted = wanted | waiting[in*Lanes+:Lanes];
    end

    round_robin #(
        .Count(Lanes)
    ) turns (
        .clk_i,
        .rst_ni,
        .request_i(wanted),
        .choice_o (lane),
        .serve_i  (grants[out*Ports+:Ports] != '0)
    );

    always_comb begin
      {stager, writer} = '0;
      for (int in = 0; in < Ports; in++) begin
        stager = stager | (staged_by[in] ? PortBits'(in) : '0);
        writer = writer | (written_by[in] ? PortBits'(in) : '0);
      end
    end

    assign turn_lanes[out*LaneBits+:LaneBits] = lane;
    assign stage_o[out] = staged_by != '0;
    assign stage_lane_o[out*LaneBits+:LaneBits] = granted_lane_i[stager*LaneBits+:LaneBits];
    assign stage_cells_o[out*SizeBits+:SizeBits] = granted_cells_i[stager*SizeBits+:SizeBits];
    assign write_o[out] = written_by != '0;
    assign write_lane_o[out*LaneBits+:LaneBits] = cell_lane_i[writer*LaneBits+:LaneBits];
    assign write_data_o[out*512+:512] = cell_data_i[writer*512+:512];

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (rst_ni) begin : output_has_one_input
        assert ($onehot0(held_by) && $onehot0(written_by));
      end
    end
`endif
  end
endmodule
