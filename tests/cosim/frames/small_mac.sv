// A 10G MAC between AXI-Stream and XGMII, with PFC for priority 3. It obeys a pause `lag` cycles
// late. Each direction has its own clock and reset, and stores each whole frame. PFC frames also
// reach the MAC's client, marked as bad.
module small_mac (
    input  logic        rx_clk,
    input  logic        rx_rst,
    input  logic        tx_clk,
    input  logic        tx_rst_n,
    input  logic [31:0] lag,
    input  logic [ 1:0] fault,
    input  logic [63:0] tx_axis_tdata,
    input  logic [ 7:0] tx_axis_tkeep,
    input  logic        tx_axis_tlast,
    input  logic        tx_axis_tvalid,
    output logic        tx_axis_tready,
    output logic [63:0] rx_axis_tdata,
    output logic [ 7:0] rx_axis_tkeep,
    output logic        rx_axis_tlast,
    output logic        rx_axis_tuser,
    output logic        rx_axis_tvalid,
    input  logic [63:0] xgmii_rxd,
    input  logic [ 7:0] xgmii_rxc,
    output logic [63:0] xgmii_txd,
    output logic [ 7:0] xgmii_txc,
    output logic [ 7:0] rx_pfc_req,
    input  logic [ 7:0] tx_pfc_req
);
  /* verilator lint_off BLKSEQ */
  localparam logic [1:0] WrongFcs = 1, StartsAnywhere = 2, TakesAnyFcs = 3;
  localparam logic [8:0] Start = 9'h1fb, Terminate = 9'h1fd, Idle = 9'h107;
  localparam logic [143:0] PauseHeader = 144'h0180c2000001_020000000099_88080101_0008;
  localparam int QuantaAt = 24, CyclesPerQuantum = 8;

  typedef logic [7:0] bytes_t[$];

  function automatic logic [31:0] fcs_of(bytes_t frame);
    logic [31:0] crc = '1;
    foreach (frame[i]) begin
      crc ^= 32'(frame[i]);
      repeat (8) crc = crc >> 1 ^ (crc[0] ? 32'hedb88320 : 0);
    end
    return ~crc;
  endfunction

  // Receiving.

  bytes_t received;
  logic [73:0] beats[$];
  logic is_receiving;
  longint cycle, paused_from, paused_until;

  task automatic end_frame();
    logic [31:0] fcs = 0;
    logic is_pause;
    repeat (7) void'(received.pop_front());
    repeat (4) fcs = {fcs[23:0], received.pop_back()};
    if (fcs != fcs_of(received) && fault != TakesAnyFcs) return;
    is_pause = {received[12], received[13]} == 16'h8808;
    if (is_pause) begin
      if (paused_until <= cycle) paused_from = cycle + 64'(lag);
      paused_until = cycle + CyclesPerQuantum * 64'({received[QuantaAt], received[QuantaAt+1]});
    end
    while (received.size() != 0) begin
      logic [71:0] beat = 0;
      for (int i = 0; i < 8; i++) begin
        if (received.size() != 0) begin
          beat[8*i+:8] = received.pop_front();
          beat[64+i] = 1;
        end
      end
      beats.push_back({is_pause, received.size() == 0, beat});
    end
  endtask

  always @(posedge rx_clk) begin
    cycle = cycle + 1;
    for (int lane = 0; lane < 8; lane++) begin
      automatic logic [8:0] character = {xgmii_rxc[lane], xgmii_rxd[8*lane+:8]};
      if (is_receiving && character == Terminate) end_frame();
      if (character == Start) received.delete();
      if (character[8]) is_receiving = character == Start;
      else received.push_back(character[7:0]);
    end
    rx_pfc_req <= cycle >= paused_from && cycle < paused_until ? 8'h08 : 0;
    rx_axis_tvalid <= beats.size() != 0;
    if (beats.size() != 0) begin
      automatic logic [73:0] beat = beats.pop_front();
      {rx_axis_tuser, rx_axis_tlast, rx_axis_tkeep, rx_axis_tdata} <= beat;
    end
    if (rx_rst) is_receiving = 0;
  end

  // Sending.

  bytes_t to_send;
  logic [8:0] characters[$];
  logic [7:0] told;

  task automatic send(bytes_t frame);
    logic [31:0] fcs = fcs_of(frame) ^ 32'(fault == WrongFcs);
    while (characters.size() % 4 != (fault == StartsAnywhere ? 2 : 0)) characters.push_back(Idle);
    characters.push_back(Start);
    repeat (6) characters.push_back(9'h055);
    characters.push_back(9'h0d5);
    foreach (frame[i]) characters.push_back({1'b0, frame[i]});
    for (int i = 0; i < 4; i++) characters.push_back({1'b0, fcs[8*i+:8]});
    characters.push_back(Terminate);
    repeat (8) characters.push_back(Idle);
  endtask

  task automatic send_pause();
    bytes_t frame;
    logic [7:0] quanta = {8{told[3]}};
    frame.delete();
    for (int i = 0; i < 60; i++)
      frame.push_back(i < 18 ? PauseHeader[143-8*i-:8] : i / 2 == QuantaAt / 2 ? quanta : 8'h00);
    send(frame);
  endtask

  always @(posedge tx_clk) begin
    if (told != tx_pfc_req) begin
      told = tx_pfc_req;
      send_pause();
    end
    if (tx_axis_tvalid && tx_axis_tready) begin
      for (int i = 0; i < 8; i++) if (tx_axis_tkeep[i]) to_send.push_back(tx_axis_tdata[8*i+:8]);
      if (tx_axis_tlast) begin
        send(to_send);
        to_send.delete();
      end
    end
    for (int lane = 0; lane < 8; lane++) begin
      automatic logic [8:0] character = Idle;
      if (characters.size() != 0) character = characters.pop_front();
      {xgmii_txc[lane], xgmii_txd[8*lane+:8]} <= character;
    end
    // The MAC accepts the next frame while it is still sending the previous one.
    tx_axis_tready <= tx_rst_n && to_send.size() + characters.size() < 1200;
  end
endmodule
