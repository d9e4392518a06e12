// Priority flow control (IEEE 802.1Qbb) for one port: a generator of pause frames, and the timers
// that obey the peer's pause frames.
//
// Time is measured in ticks, and elapsed_i ticks pass at each clock edge. Tie elapsed_i to 1 to
// count cycles. A simulator can instead skip an idle period with a single edge.
module pfc #(
    parameter  int Priorities   = 8,
    parameter  int TickBits     = 20,
    localparam int PriorityBits = Priorities > 1 ? $clog2(Priorities) : 1
) (
    input  logic                           clk_i,
    input  logic                           rst_ni,
    input  logic [           TickBits-1:0] elapsed_i,
    // Settings.
    input  logic [           TickBits-1:0] quantum_i,  // ticks in 512 bit times, times 65,536
    input  logic [                   15:0] pause_quanta_i,
    input  logic [           TickBits-1:0] refresh_ticks_i,
    // The generator. A frame is due when the set of priorities to pause has changed, or when the
    // pauses need a refresh. Each frame repeats all the pauses in force, so one timer refreshes
    // them all.
    input  logic [         Priorities-1:0] wanted_i,
    output logic                           has_frame_o,
    output logic [         Priorities-1:0] frame_enabled_o,
    output logic [      Priorities*16-1:0] frame_quanta_o,
    input  logic                           take_frame_i,
    output logic                           is_pausing_o,
    output logic [           TickBits-1:0] refresh_left_o,
    // The timers. A load replaces the remaining pause time, so a load of zero ends the pause.
    input  logic                           load_i,
    input  logic [       PriorityBits-1:0] load_priority_i,
    input  logic [                   15:0] load_quanta_i,
    output logic [         Priorities-1:0] paused_o,
    output logic [Priorities*TickBits-1:0] pause_left_o
);
  localparam int ProductBits = TickBits + 16;

  typedef logic [TickBits-1:0] ticks_t;

  function automatic ticks_t run_down(input ticks_t left, input ticks_t elapsed);
    run_down = left > elapsed ? left - elapsed : '0;
  endfunction

  logic [Priorities-1:0] told_q;
  ticks_t load_ticks;

  assign is_pausing_o = told_q != '0;
  assign has_frame_o = wanted_i != told_q || (is_pausing_o && refresh_left_o == '0);
  assign frame_enabled_o = wanted_i | told_q;
  assign load_ticks = TickBits'(ProductBits'(load_quanta_i) * ProductBits'(quantum_i) >> 16);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      told_q <= '0;
      refresh_left_o <= '0;
    end else if (take_frame_i) begin
      told_q <= wanted_i;
      refresh_left_o <= refresh_ticks_i;
    end else begin
      refresh_left_o <= run_down(refresh_left_o, elapsed_i);
    end
  end

  for (genvar p = 0; p < Priorities; p++) begin : gen_priority
    ticks_t left_q;

    assign frame_quanta_o[p*16+:16] = wanted_i[p] ? pause_quanta_i : '0;
    assign paused_o[p] = left_q != '0;
    assign pause_left_o[p*TickBits+:TickBits] = left_q;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) left_q <= '0;
      else if (load_i && load_priority_i == PriorityBits'(p)) left_q <= load_ticks;
      else left_q <= run_down(left_q, elapsed_i);
    end
  end

`ifndef SYNTHESIS
  logic [Priorities-1:0] was_paused_q;
  ticks_t refresh_was_q;
  logic was_loaded_q, was_taken_q;

  always_ff @(posedge clk_i) begin
    {was_loaded_q, was_paused_q} <= {load_i, paused_o};
    {was_taken_q, refresh_was_q} <= {take_frame_i, refresh_left_o};
    if (rst_ni) begin
      if (!was_loaded_q) begin : only_load_pauses
        assert ((paused_o & ~was_paused_q) == '0);
      end
      if (!was_taken_q) begin : refresh_runs_down
        assert (refresh_left_o <= refresh_was_q);
      end
    end
  end
`endif
endmodule
