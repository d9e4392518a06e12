// A store-and-forward FIFO that does `action` to its frame number `victim`, counted from 0.
module meddler (
    input  logic         clk,
    input  logic         rst,
    input  logic [  7:0] action,
    input  logic [ 31:0] victim,
    input  logic [ 31:0] place,          // a byte of that frame, or a cycle
    input  logic [511:0] s_axis_tdata,
    input  logic [ 63:0] s_axis_tkeep,
    input  logic         s_axis_tlast,
    input  logic         s_axis_tvalid,
    output logic         s_axis_tready,
    output logic [511:0] m_axis_tdata,
    output logic [ 63:0] m_axis_tkeep,
    output logic         m_axis_tlast,
    output logic         m_axis_tuser,
    output logic         m_axis_tvalid,
    input  logic         m_axis_tready
);
  // In the order of Action, in frame_tests.hpp.
  localparam logic [7:0] FlipsByte = 1, Drops = 2, Repeats = 3, Swaps = 4, NeverSends = 5;
  localparam logic [7:0] NeverTakes = 6, Wavers = 7, LeavesGaps = 8, MarksBad = 9, AddsNoise = 10;
  localparam logic [7:0] WaitsForTimer = 11, AddsPause = 12, NeverEnds = 13, Truncates = 14;

  typedef struct packed {
    logic is_bad, is_last;
    logic [63:0] keep;
    logic [511:0] data;
  } beat_t;

  // A PFC frame that pauses priority 3 for 1,000 quanta. Its first byte is in the highest bits.
  localparam logic [511:0] Pause = {
    48'h0180c2000001, 48'h020000000099, 32'h88080101, 16'h0008, 48'h0, 16'd1000, 304'h0
  };

  wire [511:0] pause_beat = {<<8{Pause}};

  beat_t arriving[$], put_by[$], leaving[$];
  logic [31:0] frames, cycles;

  /* verilator lint_off BLKSEQ */
  task automatic send_on();
    foreach (arriving[i]) leaving.push_back(arriving[i]);
  endtask

  task automatic meddle();
    beat_t beat = arriving[arriving.size()-1];
    case (action)
      Drops: arriving.delete();
      Repeats: send_on();
      AddsNoise: leaving.push_back({2'b01, {64{1'b1}}, {64{8'h5a}}});
      AddsPause: leaving.push_back({2'b01, 64'({60{1'b1}}), pause_beat});
      MarksBad: arriving[arriving.size()-1] = beat | {1'b1, 577'b0};
      NeverEnds: void'(arriving.pop_back());
      Truncates: arriving.delete(1);
      FlipsByte: arriving[place/64] = arriving[place/64] ^ 578'(1) << 8 * (place % 64);
      Swaps: begin
        put_by = arriving;
        arriving.delete();
      end
      default: ;
    endcase
  endtask

  assign s_axis_tready = action != NeverTakes;
  wire may_send = action != NeverSends && !(action == LeavesGaps && frames > victim && cycles % 4 != 0) &&
      !(action == WaitsForTimer && cycles < place);

  always @(posedge clk) begin
    cycles <= rst ? 0 : cycles + 1;
    if (s_axis_tvalid && s_axis_tready) begin
      arriving.push_back({1'b0, s_axis_tlast, s_axis_tkeep, s_axis_tdata});
      if (s_axis_tlast) begin
        if (frames == victim) meddle();
        send_on();
        while (frames != victim && put_by.size() != 0) leaving.push_back(put_by.pop_front());
        arriving.delete();
        frames <= frames + 1;
      end
    end
    if (!m_axis_tvalid || m_axis_tready) begin
      m_axis_tvalid <= leaving.size() != 0 && may_send;
      if (leaving.size() != 0 && may_send) begin
        automatic beat_t beat = leaving.pop_front();
        {m_axis_tuser, m_axis_tlast, m_axis_tkeep, m_axis_tdata} <= beat;
      end
    end else if (action == Wavers) begin
      m_axis_tdata <= ~m_axis_tdata;
    end
    if (rst) {frames, m_axis_tvalid} <= '0;
  end
endmodule
