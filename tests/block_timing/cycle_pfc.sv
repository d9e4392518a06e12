// The shipped PFC block, changed to count every cycle as silicon would. Its outputs are Lag cycles
// late, and its pause quantum is longer by stretch_i. With HAS_ELAPSED it keeps the timers' ports,
// but ignores elapsed_i.
module cycle_pfc #(
    parameter int Priorities = 4,
    parameter int Lag        = 0
) (
    input  logic                     clk_i,
    input  logic                     rst_ni,
`ifdef HAS_ELAPSED
    /* verilator lint_off UNUSEDSIGNAL */  // that is the point of this form
    input  logic [             23:0] elapsed_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [Priorities*24-1:0] pause_left_o,
`endif
    input  logic [             23:0] stretch_i,
    input  logic [             23:0] quantum_i,
    input  logic [             15:0] pause_quanta_i,
    input  logic [             23:0] refresh_ticks_i,
    input  logic [   Priorities-1:0] wanted_i,
    output logic                     has_frame_o,
    output logic [   Priorities-1:0] frame_enabled_o,
    output logic [Priorities*16-1:0] frame_quanta_o,
    input  logic                     take_frame_i,
    input  logic                     load_i,
    input  logic [              1:0] load_priority_i,
    input  logic [             15:0] load_quanta_i,
    output logic [   Priorities-1:0] paused_o
);
  logic has_frame, unused_is_pausing;
  logic [23:0] unused_refresh_left;
  logic [Priorities*24-1:0] unused_pause_left;
  logic [Priorities-1:0] frame_enabled, paused;
  logic [Priorities*16-1:0] frame_quanta;
  logic [Priorities*18:0] outputs, line_q[Lag+1];
  int place_q;

  pfc #(
      .Priorities(Priorities),
      .TickBits  (24)
  ) timers (
      .elapsed_i(24'd1),
      .quantum_i(quantum_i + stretch_i),
      .has_frame_o(has_frame),
      .frame_enabled_o(frame_enabled),
      .frame_quanta_o(frame_quanta),
      .is_pausing_o(unused_is_pausing),
      .refresh_left_o(unused_refresh_left),
      .paused_o(paused),
      .pause_left_o(unused_pause_left),
      .*
  );

`ifdef HAS_ELAPSED
  assign pause_left_o = unused_pause_left;
`endif
  assign outputs = {has_frame, frame_enabled, frame_quanta, paused};
  assign {has_frame_o, frame_enabled_o, frame_quanta_o, paused_o} =
      Lag == 0 ? outputs : line_q[place_q];

  always_ff @(posedge clk_i) begin
    line_q[place_q] <= outputs;
    place_q <= !rst_ni || place_q + 1 >= Lag ? 0 : place_q + 1;
  end
endmodule
