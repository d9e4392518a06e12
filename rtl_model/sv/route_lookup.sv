// Finds a packet's output port. A table holds the candidate ports for each address in one
// contiguous range of IP addresses. The module accepts one packet per cycle, and answers five
// cycles later. It stalls while its answer is not accepted.
module route_lookup #(
    parameter  int Ports     = 8,
    parameter  int Routes    = 1024,
    parameter  int TagBits   = 1,
    localparam int PortBits  = $clog2(Ports),
    localparam int RouteBits = $clog2(Routes)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings. The policy is 0 for ECMP, 1 for any candidate at random, and 2 for the least
    // loaded.
    input logic [         31:0] seed_i,           // not zero
    input logic [          1:0] policy_i,
    input logic [         31:0] first_address_i,
    input logic [  RouteBits:0] route_count_i,    // at most Routes
    input logic                 route_write_i,
    input logic [RouteBits-1:0] route_index_i,
    input logic [    Ports-1:0] route_ports_i,

    input logic [Ports*8-1:0] levels_i,

    input  logic               packet_valid_i,
    output logic               packet_ready_o,
    input  logic [       31:0] destination_i,
    input  logic [       15:0] hash_i,
    input  logic [TagBits-1:0] tag_i,

    output logic                route_valid_o,
    input  logic                route_ready_i,
    output logic                is_found_o,
    output logic [PortBits-1:0] port_o,
    output logic [ TagBits-1:0] tag_o
);
  localparam logic [1:0] Ecmp = 0, Adaptive = 2;

  logic [31:0] index;
  logic [15:0] random_draw, unused_draw, draw_q;
  logic [Ports-1:0] candidates;
  logic [TagBits-1:0] tag_q;
  logic takes, is_listed, is_listed_q, is_read_q, can_select;

  assign packet_ready_o = !is_read_q || can_select;
  assign takes = packet_valid_i && packet_ready_o;
  assign index = destination_i - first_address_i;
  assign is_listed = index < 32'(route_count_i);

  forwarding_ram #(
      .Words(Routes),
      .Bits (Ports)
  ) routes (
      .clk_i,
      .write_i(route_write_i),
      .write_address_i(route_index_i),
      .write_data_i(route_ports_i),
      .read_i(takes),
      .read_address_i(RouteBits'(index)),
      .read_data_o(candidates)
  );

  xorshift lfsr (
      .clk_i,
      .rst_ni,
      .seed_i,
      .step_i(takes),
      .draw_o({random_draw, unused_draw})
  );

  // A CRC is linear, so if switches differed only by an XOR with their seed, all switches on a path
  // would split the flows in the same way. Each switch therefore also multiplies the hash by its
  // own odd number.
  always_ff @(posedge clk_i) begin
    if (takes) begin
      draw_q <= policy_i == Ecmp ? (hash_i ^ seed_i[31:16]) * (seed_i[15:0] | 16'd1) : random_draw;
      {is_listed_q, tag_q} <= {is_listed, tag_i};
    end
    is_read_q <= rst_ni && (packet_valid_i || !packet_ready_o);
  end

  port_selector #(
      .Ports(Ports),
      .LevelBits(8),
      .TagBits(TagBits)
  ) selector (
      .clk_i,
      .rst_ni,
      .request_valid_i(is_read_q),
      .request_ready_o(can_select),
      .candidates_i(is_listed_q ? candidates : '0),
      .levels_i(policy_i == Adaptive ? levels_i : '0),
      .draw_i(draw_q),
      .tag_i(tag_q),
      .choice_valid_o(route_valid_o),
      .choice_ready_i(route_ready_i),
      .is_found_o,
      .port_o,
      .tag_o
  );
endmodule
