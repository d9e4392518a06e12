// Parses the Ethernet frames of one port. It outputs a description of each frame two cycles after
// the frame's last beat. A beat has 64 B, and the first beat holds all the headers. Frames have no
// preamble or FCS.
//
// A frame is a packet if it is IPv4 without options, has at most one VLAN tag, and has a correct
// header checksum. Its priority is that of the tag, or else the top three bits of its DSCP. A frame
// that is neither a packet nor a PFC frame is malformed. So is a frame that is flagged as bad, has
// gaps in its byte enables, or is too short or too long.
module frame_parser #(
    parameter  int FrameBeats = 144,  // beats of the longest frame; from 2 to 255
    localparam int BeatBits   = $clog2(FrameBeats)
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                beat_valid_i,
    output logic                beat_ready_o,
    input  logic [       335:0] beat_data_i,  // the beat's first 42 B; byte n is at [8n +: 8]
    input  logic [        63:0] beat_keep_i,
    input  logic                beat_is_last_i,
    input  logic                beat_is_bad_i,
    output logic [BeatBits-1:0] beat_index_o,  // within the frame; saturates at FrameBeats - 1

    output logic         frame_valid_o,
    input  logic         frame_ready_i,
    output logic [  1:0] kind_o,           // 0 a packet, 1 a PFC frame, 2 malformed
    // The frame's length, counting at most FrameBeats beats, and at least 1 B for the last beat.
    output logic [ 13:0] bytes_o,
    output logic [  2:0] priority_o,
    output logic         is_ecn_capable_o,
    output logic [ 31:0] destination_o,
    output logic [ 15:0] hash_o,  // the CRC-16 of the IP addresses and the UDP or TCP ports
    output logic [  7:0] pause_enabled_o,
    output logic [127:0] pause_quanta_o    // by priority
);
  localparam logic [1:0] Packet = 0, Pause = 1, Malformed = 2;
  localparam logic [15:0] VlanType = 16'h8100, Ipv4Type = 16'h0800, MacControlType = 16'h8808;
  localparam logic [15:0] PfcOpcode = 16'h0101, CrcPolynomial = 16'h1021;
  localparam logic [47:0] PauseAddress = 48'h01_00_00_C2_80_01;  // with its first byte lowest
  localparam int MinBytes = 60, BodyWords = 12;

  // The body is what follows the EtherType. Its words are big-endian.
  function automatic logic [15:0] word_of(logic [16*BodyWords-1:0] body, int index);
    word_of = {body[16*index+:8], body[16*index+8+:8]};
  endfunction

  function automatic logic [15:0] hash_of(logic [16*BodyWords-1:0] body);
    hash_of = '0;
    for (int index = 6; index < BodyWords; index++) begin
      hash_of = hash_of ^ word_of(body, index);
      for (int step = 0; step < 16; step++) begin
        hash_of = hash_of << 1 ^ (hash_of[15] ? CrcPolynomial : '0);
      end
    end
  endfunction

  function automatic logic has_right_checksum(logic [16*BodyWords-1:0] body);
    logic [19:0] sum;
    sum = '0;
    for (int index = 0; index < 10; index++) sum = sum + 20'(word_of(body, index));
    has_right_checksum = ~sum[15:0] == 16'(sum[19:16]);
  endfunction

  // The index of the beat's last valid byte. The valid bytes must be the lowest ones.
  function automatic logic [5:0] last_byte_of(logic [63:0] keep);
    last_byte_of = '0;
    for (int position = 5; position >= 0; position--) begin
      if (keep[last_byte_of|6'(1<<position)]) last_byte_of[position] = 1'b1;
    end
  endfunction

  // Stage 1: collect the header fields and the length.
  logic has_ended_q, is_tagged_q, is_to_pause_address_q, is_spoilt_q;
  logic [2:0] tag_priority_q;
  logic [15:0] type_q;
  logic [16*BodyWords-1:0] body_q;
  logic [13:0] bytes_q;
  logic describes, is_tagged, is_at_limit;
  logic [47:0] unused_source;

  assign describes = has_ended_q && (!frame_valid_o || frame_ready_i);
  assign beat_ready_o = !has_ended_q || describes;
  assign is_tagged = {beat_data_i[96+:8], beat_data_i[104+:8]} == VlanType;
  assign is_at_limit = 32'(beat_index_o) == FrameBeats - 1;
  assign unused_source = beat_data_i[48+:48];

  always_ff @(posedge clk_i) begin
    if (describes) has_ended_q <= 1'b0;
    if (beat_valid_i && beat_ready_o) begin
      if (beat_index_o == '0) begin
        is_to_pause_address_q <= beat_data_i[47:0] == PauseAddress;
        is_tagged_q <= is_tagged;
        tag_priority_q <= beat_data_i[117+:3];
        {body_q, type_q[7:0], type_q[15:8]} <=
            is_tagged ? beat_data_i[128+:208] : beat_data_i[96+:208];
      end
      is_spoilt_q <= (is_spoilt_q && beat_index_o != '0) || (beat_is_last_i ?
          beat_is_bad_i || !beat_keep_i[0] || (beat_keep_i >> 1 & ~beat_keep_i) != '0 :
          is_at_limit || beat_keep_i != '1);
      if (beat_is_last_i) begin
        has_ended_q <= 1'b1;
        bytes_q <= 14'({beat_index_o, last_byte_of(beat_keep_i)}) + 1'b1;
        beat_index_o <= '0;
      end else if (!is_at_limit) begin
        beat_index_o <= beat_index_o + 1'b1;
      end
    end
    if (!rst_ni) {has_ended_q, beat_index_o} <= '0;
  end

  // Stage 2: classify the frame, and output its description.
  always_ff @(posedge clk_i) begin
    if (frame_ready_i) frame_valid_o <= 1'b0;
    if (describes) begin
      frame_valid_o <= 1'b1;
      if (is_spoilt_q || 32'(bytes_q) < MinBytes) kind_o <= Malformed;
      else if (type_q == MacControlType)
        kind_o <= is_to_pause_address_q && word_of(body_q, 0) == PfcOpcode ? Pause : Malformed;
      else if (type_q != Ipv4Type || body_q[7:0] != 8'h45 || !has_right_checksum(body_q) ||
               word_of(body_q, 1) > 16'(bytes_q) - (is_tagged_q ? 16'd18 : 16'd14))
        kind_o <= Malformed;
      else kind_o <= Packet;
      bytes_o <= bytes_q;
      priority_o <= is_tagged_q ? tag_priority_q : body_q[13+:3];
      is_ecn_capable_o <= body_q[8+:2] != '0;
      destination_o <= {word_of(body_q, 8), word_of(body_q, 9)};
      hash_o <= hash_of(body_q);
      pause_enabled_o <= body_q[24+:8];
      for (int p = 0; p < 8; p++) pause_quanta_o[16*p+:16] <= word_of(body_q, 2 + p);
    end
    if (!rst_ni) begin
      {frame_valid_o, kind_o, bytes_o, priority_o, is_ecn_capable_o} <= '0;
      {destination_o, hash_o, pause_enabled_o, pause_quanta_o} <= '0;
    end
  end

  handshake_check #(
      .Bits(68)
  ) frame_check (
      .clk_i,
      .rst_ni,
      .valid_i(frame_valid_o),
      .ready_i(frame_ready_i),
      .data_i ({kind_o, bytes_o, priority_o, is_ecn_capable_o, destination_o, hash_o})
  );
endmodule
