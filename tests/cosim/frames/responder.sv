// A minimal receiver of RoCEv2 writes. It accepts and acknowledges each packet that has its queue
// pair, its key and the next PSN. If `qp` is 0, it accepts any queue pair, and sends the
// acknowledgement to the same number.
module responder (
    input  logic         aclk,
    input  logic         aresetn,
    input  logic         is_hasty,  // answer at a frame's first beat
    input  logic [ 23:0] qp,
    input  logic [ 23:0] peer_qp,
    input  logic [ 23:0] first_psn,
    input  logic [ 31:0] rkey,
    input  logic [ 63:0] address,
    input  logic [639:0] in_tdata,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [ 79:0] in_tkeep,
    input  logic         in_tlast,
    input  logic         in_tvalid,
    output logic [495:0] out_tdata,
    output logic [ 61:0] out_tkeep,
    output logic         out_tlast,
    output logic         out_tvalid,
    input  logic         out_tready
);
  localparam logic [7:0] WriteFirst = 8'h06, WriteOnly = 8'h0a, Acknowledge = 8'h11;

  typedef struct packed {
    logic [47:0] destination_mac, source_mac;
    logic [23:0] ether_type_and_version;
    logic [7:0]  dscp_and_ecn;
    logic [63:0] length_to_protocol;
    logic [15:0] checksum;
    logic [31:0] source_ip, destination_ip;
    logic [63:0] udp;
    logic [7:0]  opcode;
    logic [31:0] flags;
    logic [23:0] qp;
    logic [7:0]  wants_ack;
    logic [23:0] psn;
  } headers_t;

  logic is_first;
  logic [23:0] taken;
  logic [495:0] answers[$];

  function automatic logic [495:0] answer_to(headers_t request);
    headers_t answer = request;
    headers_t masked;
    logic [19:0] sum = 0;
    logic [31:0] crc = 32'hdebb20e3;
    logic [463:0] covered;
    {answer.source_ip, answer.destination_ip} = {request.destination_ip, request.source_ip};
    answer.dscp_and_ecn[1:0] = 0;
    answer.length_to_protocol = {16'd48, 32'h4000, 8'd64, 8'd17};
    answer.checksum = 0;
    answer.udp[31:0] = {16'd28, 16'h0};
    {answer.opcode, answer.flags, answer.wants_ack} = {Acknowledge, 32'h00ffff00, 8'h0};
    if (qp != 0) answer.qp = peer_qp;
    for (int i = 0; i < 10; i++) sum += 20'(answer[160+16*i+:16]);
    repeat (2) sum = 20'(sum[15:0]) + 20'(sum[19:16]);
    answer.checksum = ~sum[15:0];
    masked = answer;
    {masked.dscp_and_ecn, masked.length_to_protocol[15:8], masked.checksum, masked.udp[15:0]} = '1;
    masked.flags[7:0] = '1;
    covered = {masked, 32'h1f000000};
    for (int i = 14; i < 58; i++) begin
      crc ^= 32'(covered[463-8*i-:8]);
      repeat (8) crc = crc >> 1 ^ (crc[0] ? 32'hedb88320 : 0);
    end
    covered = {answer, 32'h1f000000};
    return {~crc, 464'({<<8{covered}})};
  endfunction

  /* verilator lint_off BLKSEQ */
  headers_t headers;
  logic [95:0] address_and_key;

  function automatic logic is_own();
    return qp == 0 || (headers.qp == qp && headers.psn == first_psn + taken &&
        (!(headers.opcode inside {WriteFirst, WriteOnly}) || address_and_key == {address, rkey}));
  endfunction

  assign out_tkeep = '1;
  assign out_tlast = 1;

  always @(posedge aclk) begin
    if (in_tvalid) is_first <= in_tlast;
    if (in_tvalid && is_first) begin
      for (int i = 0; i < 66; i++)
        {headers, address_and_key} = 528'({headers, address_and_key, in_tdata[8*i+:8]});
    end
    if (in_tvalid && (is_hasty ? is_first : in_tlast)) begin
      if (is_own()) begin
        taken <= taken + 1;
        answers.push_back(answer_to(headers));
      end
    end
    if (!out_tvalid || out_tready) begin
      out_tvalid <= answers.size() != 0;
      if (answers.size() != 0) begin
        out_tdata <= answers[0];
        answers.delete(0);
      end
    end
    if (!aresetn) {taken, out_tvalid, is_first} <= 1;
  end
endmodule
