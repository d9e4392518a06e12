// Marks or trims an IPv4 packet by rewriting the start of its frame. It updates the header checksum
// incrementally, as RFC 1624 describes. It accepts one header per cycle, and returns the header in
// the next cycle. It stalls while its output is not accepted.
//
// Only an ECN-capable packet is marked. A trimmed packet gets its new length and a new DSCP. If the
// packet has a VLAN tag, the top three bits of that DSCP also become the tag's priority.
module frame_editor #(
    parameter int HeaderBytes = 32  // even, and at least 30
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                     in_valid_i,
    output logic                     in_ready_o,
    input  logic [8*HeaderBytes-1:0] header_i,         // byte n is at [8n +: 8]
    input  logic                     marks_i,
    input  logic                     trims_i,
    input  logic [              5:0] trimmed_dscp_i,
    input  logic [             13:0] trimmed_bytes_i,  // the frame's length after trimming

    output logic                     out_valid_o,
    input  logic                     out_ready_i,
    output logic [8*HeaderBytes-1:0] header_o,
    output logic                     is_marked_o  // marked by this edit, not by an earlier switch
);
  localparam logic [15:0] VlanType = 16'h8100;
  localparam logic [1:0] CongestionExperienced = 2'b11;

  function automatic logic [15:0] swapped(logic [15:0] word);
    swapped = {word[7:0], word[15:8]};
  endfunction

  logic is_tagged, marks;
  logic [95:0] ip, edited_ip;  // the IP header, up to and including the checksum
  logic [7:0] service;
  logic [15:0] length, checksum;
  logic [18:0] sum;
  logic [16:0] folded;

  assign is_tagged = swapped(header_i[96+:16]) == VlanType;
  assign ip = is_tagged ? header_i[144+:96] : header_i[112+:96];
  assign marks = marks_i && ip[8] != ip[9];
  assign service = {trims_i ? trimmed_dscp_i : ip[10+:6], marks ? CongestionExperienced : ip[8+:2]};
  assign length = trims_i ? 16'(trimmed_bytes_i) - (is_tagged ? 16'd18 : 16'd14) :
      swapped(ip[16+:16]);

  // Subtract the old words from the sum by adding their complements, and add the new words.
  assign sum = {3'd0, ~swapped(ip[80+:16])} + {3'd0, 8'hFF, ~ip[8+:8]} + 19'(service) +
      {3'd0, ~swapped(ip[16+:16])} + 19'(length);
  assign folded = 17'(sum[15:0]) + 17'(sum[18:16]);
  assign checksum = ~(folded[16] ? 16'(folded[2:0]) + 1'b1 : folded[15:0]);
  assign edited_ip = {swapped(checksum), ip[32+:48], swapped(length), service, ip[7:0]};

  assign in_ready_o = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (in_ready_o) out_valid_o <= in_valid_i;
    if (in_ready_o && in_valid_i) begin
      {header_o, is_marked_o} <= {header_i, marks};
      if (marks || trims_i) begin
        if (is_tagged) header_o[144+:96] <= edited_ip;
        else header_o[112+:96] <= edited_ip;
      end
      if (trims_i && is_tagged) header_o[117+:3] <= trimmed_dscp_i[5:3];
    end
    if (!rst_ni) {out_valid_o, header_o, is_marked_o} <= '0;
  end
endmodule
