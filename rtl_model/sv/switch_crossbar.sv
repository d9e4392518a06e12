// The crossbar of packet_switch, with its arbiter. A match holds its input and its output for a
// whole packet. The free inputs and outputs are matched again in every cycle.
//
// Each output considers the requests of only one lane at a time. It chooses that lane in round
// robin, among the lanes that have requests and have room at the output.
module switch_crossbar #(
    parameter  int Ports      = 4,
    parameter  int Lanes      = 2,
    parameter  int Iterations = 2,
    parameter  int SizeBits   = 7,
    localparam int PortBits   = $clog2(Ports),
    localparam int LaneBits   = Lanes > 1 ? $clog2(Lanes) : 1
) (
    input logic                clk_i,
    input logic                rst_ni,
    input logic [SizeBits-1:0] turn_cells_i,

    // Indexed by input; see switch_input.
    input  logic [Ports*Ports*Lanes-1:0] request_i,
    output logic [            Ports-1:0] grant_o,
    output logic [   Ports*PortBits-1:0] grant_port_o,
    output logic [   Ports*LaneBits-1:0] grant_lane_o,
    input  logic [   Ports*SizeBits-1:0] cells_i,
    input  logic [            Ports-1:0] reads_i,
    input  logic [            Ports-1:0] reads_last_i,
    input  logic [        Ports*512-1:0] data_i,

    // Indexed by output; see switch_output.
    input  logic [   Ports*Lanes-1:0] has_room_i,
    output logic [         Ports-1:0] stage_o,
    output logic [Ports*LaneBits-1:0] stage_lane_o,
    output logic [Ports*SizeBits-1:0] stage_cells_o,
    output logic [         Ports-1:0] write_o,
    output logic [Ports*LaneBits-1:0] write_lane_o,
    output logic [     Ports*512-1:0] write_data_o
);
  logic [Ports*Ports-1:0] requests, grants;  // by output and then input

  islip #(
      .Ports(Ports),
      .Lanes(Lanes),
      .Iterations(Iterations),
      .SizeBits(SizeBits)
  ) arbiter (
      .clk_i,
      .rst_ni,
      .iterations_i($clog2(Iterations + 1)'(Iterations)),
      .turn_bytes_i(turn_cells_i),
      .request_i(requests),
      .lane_i(stage_lane_o),
      .grant_o(grants),
      .commit_i(1'b1),
      .bytes_i(stage_cells_o)
  );

  always_comb begin
    grant_o = '0;
    grant_port_o = '0;
    grant_lane_o = '0;
    for (int out = 0; out < Ports; out++) begin
      for (int in = 0; in < Ports; in++) begin
        if (grants[out*Ports+in]) begin
          grant_o[in] = 1'b1;
          grant_port_o[in*PortBits+:PortBits] = PortBits'(out);
          grant_lane_o[in*LaneBits+:LaneBits] = stage_lane_o[out*LaneBits+:LaneBits];
        end
      end
    end
  end

  for (genvar out = 0; out < Ports; out++) begin : gen_output
    logic [Lanes-1:0] wanted;
    logic [LaneBits-1:0] lane, lane_q;
    logic [PortBits-1:0] source, source_q;
    logic is_granted, is_busy_q, is_joined, writes_q;

    always_comb begin
      wanted = '0;
      for (int in = 0; in < Ports; in++) wanted = wanted | request_i[(in*Ports+out)*Lanes+:Lanes];
      wanted = is_busy_q ? '0 : wanted & has_room_i[out*Lanes+:Lanes];
    end

    round_robin #(
        .Count(Lanes)
    ) lanes (
        .clk_i,
        .rst_ni,
        .request_i(wanted),
        .choice_o (lane),
        .serve_i  (is_granted)
    );

    for (genvar in = 0; in < Ports; in++) begin : gen_request
      assign requests[out*Ports+in] = wanted != '0 && request_i[(in*Ports+out)*Lanes+32'(lane)];
    end

    always_comb begin
      source = source_q;
      for (int in = 0; in < Ports; in++) if (grants[out*Ports+in]) source = PortBits'(in);
    end

    assign is_granted = grants[out*Ports+:Ports] != '0;
    assign is_joined = is_granted || is_busy_q;
    assign stage_o[out] = is_granted;
    assign stage_lane_o[out*LaneBits+:LaneBits] = lane;
    assign stage_cells_o[out*SizeBits+:SizeBits] = cells_i[source*SizeBits+:SizeBits];
    assign write_o[out] = writes_q;
    assign write_lane_o[out*LaneBits+:LaneBits] = lane_q;
    assign write_data_o[out*512+:512] = data_i[source_q*512+:512];

    always_ff @(posedge clk_i) begin
      is_busy_q <= rst_ni && is_joined && !reads_last_i[source];
      writes_q  <= rst_ni && is_joined && reads_i[source];
      source_q  <= source;
      if (is_granted) lane_q <= lane;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : each_grant_reads_cell
        assert ((grant_o & ~reads_i) == '0);
      end
      begin : grants_join_pairs
        assert ($countones(grant_o) == $countones(stage_o));
      end
    end
  end
`endif
endmodule
