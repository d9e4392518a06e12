// Admission control for an Ethernet switch's cell pool. It counts the cells that each ingress and
// egress holds, and decides when to drop, pause and resume.
//
// A packet is charged to the account of its ingress port and priority: first to the reserved cells,
// and then to the shared pool. A lossless packet that fits in neither causes a pause and goes to
// headroom, as do the packets after it. Cells are freed in the opposite order, so the headroom is
// empty before a resume.
//
// The module accepts one claim per cycle and answers in the same cycle. All counts must stay below
// half of their range. Only a limit may be larger.
module admission #(
    parameter  int Ports        = 4,
    parameter  int Priorities   = 2,
    parameter  int CountBits    = 8,
    parameter  int AlphaBits    = 20,
    localparam int PortBits     = Ports > 1 ? $clog2(Ports) : 1,
    localparam int PriorityBits = Priorities > 1 ? $clog2(Priorities) : 1
) (
    input  logic                       clk_i,
    input  logic                       rst_ni,
    // Settings, in cells. They must be constant after reset.
    input  logic [     Priorities-1:0] lossless_i,
    input  logic [      CountBits-1:0] shared_cells_i,
    input  logic [      CountBits-1:0] headroom_cells_i,
    input  logic [Ports*CountBits-1:0] port_headroom_i,
    input  logic [      CountBits-1:0] reserved_cells_i,
    input  logic [      CountBits-1:0] xon_offset_i,
    // Three thresholds: for an ingress, for a lossless egress and for a lossy egress. Each
    // threshold is the minimum of its limit and its alpha times the free pool. An alpha has 16
    // fraction bits. If it is 0, only the limit applies.
    input  logic [    3*AlphaBits-1:0] alphas_i,
    input  logic [    3*CountBits-1:0] limits_i,
    // A claim: a request to admit a packet, or to release a packet that was admitted.
    input  logic                       admit_i,
    input  logic                       release_i,
    input  logic [       PortBits-1:0] ingress_i,
    input  logic [   PriorityBits-1:0] priority_i,
    input  logic [       PortBits-1:0] egress_i,
    input  logic [   PriorityBits-1:0] egress_priority_i,
    input  logic [      CountBits-1:0] cells_i,
    // 0 if the packet is admitted. Otherwise the cause of the drop: 1 ingress threshold, 2 egress
    // threshold, 3 pool full, 4 headroom full.
    output logic [                2:0] drop_o,
    output logic                       pause_o,
    output logic                       resume_o,
    output logic [      CountBits-1:0] headroom_o,  // used by the ingress after this claim
    output logic [      CountBits-1:0] free_shared_o
);
  localparam int Accounts = Ports * Priorities;
  localparam int AccountBits = Accounts > 1 ? $clog2(Accounts) : 1;

  typedef logic [CountBits-1:0] count_t;

  function automatic count_t least(input count_t a, input count_t b);
    least = a < b ? a : b;
  endfunction

  function automatic count_t threshold(input logic [AlphaBits-1:0] alpha, input count_t limit,
                                       input count_t free);
    logic [CountBits+AlphaBits-1:0] share;
    share = (CountBits + AlphaBits)'(free) * (CountBits + AlphaBits)'(alpha) >> 16;
    threshold = alpha != '0 && share < (CountBits + AlphaBits)'(limit) ? CountBits'(share) : limit;
  endfunction

  // The memories need no clearing: an account reads as zero until it is first written.
  logic [CountBits-1:0] reserved_q[Accounts];
  logic [CountBits-1:0] shared_q[Accounts];
  logic [CountBits-1:0] headroom_q[Accounts];
  logic [CountBits-1:0] queued_q[Accounts];
  logic [Accounts-1:0] ingress_written_q, egress_written_q, paused_q;
  count_t shared_used_q, headroom_used_q;

  logic [AccountBits-1:0] ingress, egress;
  count_t reserved, shared, headroom, queued;
  logic is_lossless, is_paused;

  assign ingress = AccountBits'(32'(ingress_i) * Priorities + 32'(priority_i));
  assign egress = AccountBits'(32'(egress_i) * Priorities + 32'(egress_priority_i));
  assign reserved = ingress_written_q[ingress] ? reserved_q[ingress] : '0;
  assign shared = ingress_written_q[ingress] ? shared_q[ingress] : '0;
  assign headroom = ingress_written_q[ingress] ? headroom_q[ingress] : '0;
  assign queued = egress_written_q[egress] ? queued_q[egress] : '0;
  assign is_lossless = lossless_i[priority_i];
  assign is_paused = paused_q[ingress];
  assign free_shared_o = shared_cells_i - shared_used_q;

  // How the claim's cells would be divided, both as an admission and as a release.
  count_t to_reserved, to_shared, from_headroom, from_shared, free_after_release;
  count_t ingress_threshold, egress_threshold;
  logic is_over, fits_headroom;

  assign to_reserved = is_lossless ? least(cells_i, reserved_cells_i - reserved) : '0;
  assign to_shared = cells_i - to_reserved;
  assign from_headroom = least(headroom, cells_i);
  assign from_shared = least(shared, cells_i - from_headroom);
  assign free_after_release = free_shared_o + from_shared;
  assign ingress_threshold = threshold(
      alphas_i[0+:AlphaBits], limits_i[0+:CountBits], admit_i ? free_shared_o : free_after_release
  );
  assign egress_threshold = threshold(
      is_lossless ? alphas_i[AlphaBits+:AlphaBits] : alphas_i[2*AlphaBits+:AlphaBits],
      is_lossless ? limits_i[CountBits+:CountBits] : limits_i[2*CountBits+:CountBits],
      free_shared_o
  );
  assign is_over = to_shared != '0 && shared + to_shared > ingress_threshold;
  assign fits_headroom = headroom + cells_i <= port_headroom_i[ingress_i*CountBits+:CountBits] &&
      headroom_used_q + cells_i <= headroom_cells_i;

  count_t reserved_d, shared_d, queued_d;
  logic paused_d;

  always_comb begin
    drop_o = 3'd0;
    reserved_d = reserved;
    shared_d = shared;
    headroom_o = headroom;
    queued_d = queued;
    paused_d = is_paused;
    if (admit_i) begin
      if (queued + cells_i > egress_threshold) begin
        drop_o = 3'd2;
      end else if (!is_paused && !is_over && to_shared <= free_shared_o) begin
        reserved_d = reserved + to_reserved;
        shared_d   = shared + to_shared;
      end else if (!is_lossless) begin
        drop_o = is_over ? 3'd1 : 3'd3;
      end else begin
        if (fits_headroom) headroom_o = headroom + cells_i;
        else drop_o = 3'd4;
        // Only a release can end a pause, so an ingress that holds no cells must not pause.
        paused_d = (reserved | shared | headroom_o) != '0;
      end
      if (drop_o == 3'd0) queued_d = queued + cells_i;
    end else if (release_i) begin
      headroom_o = headroom - from_headroom;
      shared_d = shared - from_shared;
      reserved_d = reserved - (cells_i - from_headroom - from_shared);
      queued_d = queued - cells_i;
      // A full pool also causes a pause, so a resume needs room in the pool too.
      paused_d = is_paused && (headroom_o != '0 || (shared_d != '0 &&
          (shared_d + xon_offset_i > ingress_threshold || xon_offset_i > free_after_release)));
    end
  end

  assign pause_o  = paused_d && !is_paused;
  assign resume_o = is_paused && !paused_d;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      ingress_written_q <= '0;
      egress_written_q <= '0;
      paused_q <= '0;
      shared_used_q <= '0;
      headroom_used_q <= '0;
    end else if (admit_i || release_i) begin
      ingress_written_q[ingress] <= 1'b1;
      egress_written_q[egress] <= 1'b1;
      paused_q[ingress] <= paused_d;
      reserved_q[ingress] <= reserved_d;
      shared_q[ingress] <= shared_d;
      headroom_q[ingress] <= headroom_o;
      queued_q[egress] <= queued_d;
      shared_used_q <= shared_used_q + shared_d - shared;
      headroom_used_q <= headroom_used_q + headroom_o - headroom;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : pool_is_not_overdrawn
        assert (shared_used_q <= shared_cells_i);
      end
      begin : headroom_is_not_overdrawn
        assert (headroom_used_q <= headroom_cells_i);
      end
      if (resume_o) begin : resume_finds_headroom_empty
        assert (headroom_o == '0);
      end
      if (release_i && !admit_i) begin
        begin : ingress_holds_release
          assert (cells_i - from_headroom - from_shared <= reserved);
        end
        begin : egress_holds_release
          assert (cells_i <= queued);
        end
      end
    end
  end
`endif
endmodule
