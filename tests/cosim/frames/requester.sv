// A RoCEv2 requester for host1, with go-back-N. It sends `messages` messages to queue pair 5 of
// host0, each in three packets of 256, 256 and 100 B. With reads_back, it then reads the second
// message back.
module requester (
    input  logic         clk,
    input  logic         rst,
    input  int           messages,
    input  logic [  7:0] first_opcode,   // of a message: 0 sends, 6 writes, and 38 writes on UC
    input  logic         reads_back,
    input  logic [511:0] s_axis_tdata,
    input  logic [ 63:0] s_axis_tkeep,
    input  logic         s_axis_tlast,
    input  logic         s_axis_tvalid,
    output logic [511:0] m_axis_tdata,
    output logic [ 63:0] m_axis_tkeep,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  logic         m_axis_tready
);
  /* verilator lint_off BLKSEQ */
  localparam int MessageBytes = 612, Mtu = 256, Timeout = 1000, BthAt = 42;
  localparam logic [7:0] ReadRequest = 8'h0c, ReadMiddle = 8'h0e, Acknowledge = 8'h11;

  logic [7:0] sending[$], received[$];
  int next_psn, done_psn, read_bytes, quiet_cycles;

  function automatic logic [7:0] byte_at(int address);
    return 8'(address * 7 + address / 256);
  endfunction

  task automatic put(logic [63:0] value, int count);
    for (int i = count - 1; i >= 0; i--) sending.push_back(value[8*i+:8]);
  endtask

  task automatic make_packet(logic [7:0] opcode, logic has_reth, int address, int payload_bytes);
    int ip_bytes = 44 + payload_bytes + (has_reth ? 16 : 0);
    logic [31:0] sum = 32'h4562 + ip_bytes + 32'h4011 + 32'h0a02 + 32'h0a01, crc = 32'hdebb20e3;
    put(64'h0200_0000_0000_0200, 8);
    put(64'h0000_0001_0800_4562, 8);
    put({16'(ip_bytes), 48'h4011}, 8);
    put(64'({~16'(sum + (sum >> 16)), 32'h0a000002}), 6);
    put(64'h0a00_0001_c000_12b7, 8);
    put({16'(ip_bytes - 20), 16'h0, opcode, 24'h00ffff}, 8);
    put({32'd5, 8'h80, 24'(next_psn)}, 8);
    if (has_reth) put(64'(address), 8);
    if (has_reth) put(64'(MessageBytes), 8);
    for (int i = 0; i < payload_bytes; i++) sending.push_back(byte_at(address + i));
    for (int i = 14; i < sending.size(); i++) begin
      crc ^= i inside {15, 22, 24, 25, 40, 41, 46} ? 32'hff : 32'(sending[i]);
      repeat (8) crc = crc >> 1 ^ (crc[0] ? 32'hedb88320 : 0);
    end
    for (int i = 0; i < 4; i++) sending.push_back(~crc[8*i+:8]);
  endtask

  task automatic make_next();
    int part = next_psn % 3;
    if (next_psn < 3 * messages) begin
      make_packet(first_opcode + 8'(part), part == 0 && first_opcode != 0,
                  next_psn / 3 * MessageBytes + part * Mtu, part == 2 ? MessageBytes % Mtu : Mtu);
      next_psn++;
      if (first_opcode[5]) done_psn = next_psn;
    end else if (reads_back && next_psn == 3 * messages && done_psn == next_psn) begin
      make_packet(ReadRequest, 1, MessageBytes, 0);
      next_psn++;
      read_bytes = 0;
    end
  endtask

  task automatic take_packet();
    int psn = int'({received[BthAt+9], received[BthAt+10], received[BthAt+11]});
    int payload_at = BthAt + (received[BthAt] == ReadMiddle ? 12 : 16);
    if (received[BthAt] == Acknowledge) begin
      done_psn = received[BthAt+12][6:5] == 0 ? psn + 1 : psn;
      if (received[BthAt+12][6:5] != 0 || next_psn < done_psn) next_psn = done_psn;
    end else if (psn == 3 * messages + read_bytes / Mtu && read_bytes < MessageBytes) begin
      for (int i = payload_at; i < received.size() - 4; i++) begin
        assert (received[i] == byte_at(MessageBytes + read_bytes));
        read_bytes++;
      end
      if (read_bytes == MessageBytes) begin
        $display("read %0d B back", read_bytes);
        done_psn = next_psn;
      end
    end
    received.delete();
    quiet_cycles = 0;
  endtask

  always @(posedge clk) begin
    if (s_axis_tvalid) begin
      for (int i = 0; i < 64; i++) if (s_axis_tkeep[i]) received.push_back(s_axis_tdata[8*i+:8]);
      if (s_axis_tlast) take_packet();
    end
    quiet_cycles++;
    if (quiet_cycles % Timeout == 0) next_psn = done_psn;
    if (!rst && (!m_axis_tvalid || m_axis_tready)) begin
      automatic logic [511:0] data = 0;
      automatic logic [63:0] keep = 0;
      if (sending.size() == 0) make_next();
      for (int i = 0; sending.size() != 0 && i < 64; i++) begin
        data[8*i+:8] = sending.pop_front();
        keep[i] = 1;
      end
      {m_axis_tvalid, m_axis_tlast, m_axis_tkeep, m_axis_tdata} <= {
        keep[0], sending.size() == 0, keep, data
      };
    end
  end
endmodule
