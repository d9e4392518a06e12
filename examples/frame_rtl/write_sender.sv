// A minimal RoCEv2 sender. It sends `count` single-packet RDMA writes to consecutive addresses, at
// one byte per cycle. Byte k of write n has the value n + k. It waits for each write's
// acknowledgement, and never retransmits.
module write_sender #(
    parameter int PAYLOAD = 256
) (
    input  logic        clk,
    input  logic        rst,
    input  logic [15:0] count,
    input  logic [31:0] own_ip,
    input  logic [31:0] peer_ip,
    input  logic [23:0] own_qp,
    input  logic [23:0] peer_qp,
    input  logic [23:0] first_psn,
    input  logic [31:0] rkey,
    input  logic [63:0] address,
    input  logic [ 7:0] s_axis_tdata,
    input  logic        s_axis_tlast,
    input  logic        s_axis_tvalid,
    output logic [ 7:0] m_axis_tdata,
    output logic        m_axis_tlast,
    output logic        m_axis_tvalid,
    input  logic        m_axis_tready
);
  localparam int IpAt = 14, BthAt = 42, PayloadAt = 70, IcrcAt = PayloadAt + PAYLOAD;
  localparam logic [7:0] WriteOnly = 8'h0a, Acknowledge = 8'h11;
  localparam logic [7:0] Priority3 = 8'h62;  // DSCP 24, and ECT(0)
  // The CRC's state after the eight bytes of ones that replace InfiniBand's route header in the
  // ICRC.
  localparam logic [31:0] CrcStart = 32'hdebb20e3;
  // The ICRC treats bytes that may change in transit as ones: ECN, TTL, both checksums, FECN and
  // BECN.
  localparam logic [127:0] Variant = 1 << 15 | 1 << 22 | 3 << 24 | 3 << 40 | 1 << 46;

  int sent_bytes, taken_bytes;
  logic [15:0] acknowledged;
  logic is_waiting;
  logic [31:0] crc;
  logic [12:0][7:0] answer;  // the received BTH and syndrome, with the first byte highest

  function automatic logic [31:0] next_crc(logic [31:0] before_it, logic [7:0] data);
    next_crc = before_it ^ 32'(data);
    for (int i = 0; i < 8; i++) next_crc = next_crc >> 1 ^ (next_crc[0] ? 32'hedb88320 : 0);
  endfunction

  function automatic logic [159:0] ip_header(logic [15:0] checksum);
    return {8'h45, Priority3, 16'(IcrcAt + 4 - IpAt), 32'h4000, 8'd64, 8'd17, checksum, own_ip, peer_ip};
  endfunction

  function automatic logic [15:0] checksum_of(logic [159:0] header);
    logic [19:0] sum = 0;
    for (int i = 0; i < 10; i++) sum += 20'(header[16*i+:16]);
    repeat (2) sum = 20'(sum[15:0]) + 20'(sum[19:16]);
    return ~sum[15:0];
  endfunction

  wire [23:0] psn = first_psn + 24'(acknowledged);
  wire [PayloadAt-1:0][7:0] headers = {
    {16'h0200, peer_ip, 16'h0200, own_ip, 16'h0800},
    ip_header(checksum_of(ip_header(0))),
    {16'hc000, 16'd4791, 16'(IcrcAt + 4 - IpAt - 20), 16'h0},
    {WriteOnly, 8'h0, 16'hffff, 8'h0, peer_qp, 8'h80, psn},
    {address + 64'(acknowledged) * 64'(PAYLOAD), rkey, 32'(PAYLOAD)}
  };
  wire is_variant = sent_bytes < PayloadAt && Variant[sent_bytes[6:0]];
  wire is_own_answer = answer[12] == Acknowledge && answer[7:5] == own_qp && answer[3:1] == psn &&
      answer[0][7:5] == 0;

  assign m_axis_tvalid = !rst && !is_waiting && acknowledged != count;
  assign m_axis_tlast = sent_bytes == IcrcAt + 3;
  assign m_axis_tdata = sent_bytes < PayloadAt ? headers[PayloadAt-1-sent_bytes]
      : sent_bytes < IcrcAt ? 8'(acknowledged) + 8'(sent_bytes - PayloadAt) : ~crc[7:0];

  always_ff @(posedge clk) begin
    if (m_axis_tvalid && m_axis_tready) begin
      sent_bytes <= m_axis_tlast ? 0 : sent_bytes + 1;
      is_waiting <= m_axis_tlast;
      crc <= sent_bytes < IpAt ? CrcStart
          : sent_bytes < IcrcAt ? next_crc(crc, is_variant ? 8'hff : m_axis_tdata) : crc >> 8;
    end
    if (s_axis_tvalid) begin
      taken_bytes <= s_axis_tlast ? 0 : taken_bytes + 1;
      if (taken_bytes >= BthAt && taken_bytes <= BthAt + 12) answer <= {answer[11:0], s_axis_tdata};
      if (s_axis_tlast && is_waiting && is_own_answer) begin
        acknowledged <= acknowledged + 1;
        is_waiting <= 0;
      end
    end
    if (rst) {sent_bytes, taken_bytes, acknowledged, is_waiting} <= '0;
  end
endmodule
