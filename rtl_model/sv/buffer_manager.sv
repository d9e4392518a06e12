// The pipelined form of `admission`: it counts the cells of a shared buffer, and decides when to
// drop, trim, pause and resume. A claim asks for a packet's cells, and a release returns them. The
// module accepts one claim and one release in every cycle. If the two are for the same account or
// the same queue, they take turns. A pause starts three cycles after the claim that causes it, and
// the claim's verdict comes after five cycles.
//
// A packet is charged to the account of its input and priority: first to the reserve, and then to
// the shared pool. A lossless packet that fits in neither causes a pause and goes to headroom, as
// do the packets after it. Cells are freed in the opposite order. A lossy packet that would be
// dropped may be trimmed instead, and then takes one of the cells reserved for its output.
//
// Accounts and queues are numbered port x Priorities + priority.
module buffer_manager #(
    parameter  int Ports      = 8,
    parameter  int Priorities = 8,      // a power of two
    parameter  int Cells      = 16320,  // never exceeded, whatever the settings allow
    parameter  int SizeBits   = 6,  // width of a packet's cell count, which is below Cells
    parameter  int Verdicts   = 32,  // how many verdicts may wait to be accepted
    parameter  int TagBits    = 1,
    localparam int Accounts   = Ports * Priorities,
    localparam int IndexBits  = $clog2(Accounts),
    localparam int CountBits  = $clog2(Cells + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings, in cells. Change them only while the buffer is empty.
    input logic [CountBits-1:0] shared_cells_i,
    input logic [CountBits-1:0] headroom_cells_i,  // for all accounts together
    input logic [CountBits-1:0] trimmed_cells_i,   // for each output
    // Five tables, each with a write strobe: an account's threshold, reserve, headroom and resume
    // offset, and a queue's threshold. A threshold is encoded as {flag, alpha[3:0], limit}. Its
    // value is the minimum of the limit and the free pool times 2^(alpha - 8). If alpha is 0, only
    // the limit applies. In an account's threshold, the flag makes the account lossless. In a
    // queue's threshold, it lets the queue's packets be trimmed.
    input logic [          4:0] table_write_i,
    input logic [IndexBits-1:0] table_index_i,
    input logic [CountBits+4:0] table_value_i,

    // A claim for zero cells changes nothing, but still gets a verdict in its turn.
    input  logic                 claim_valid_i,
    output logic                 claim_ready_o,
    input  logic [IndexBits-1:0] claim_account_i,
    input  logic [IndexBits-1:0] claim_queue_i,
    input  logic [ SizeBits-1:0] claim_cells_i,
    input  logic                 claim_may_trim_i,
    input  logic [  TagBits-1:0] claim_tag_i,

    // The verdict: 0 admitted, 1 over the account's threshold, 2 over the queue's threshold, 3 pool
    // full, 4 headroom full, 5 trimmed, 6 no cells claimed. Verdicts 1 to 4 are drops.
    output logic               verdict_valid_o,
    input  logic               verdict_ready_i,
    output logic [        2:0] verdict_o,
    output logic [TagBits-1:0] verdict_tag_o,

    // A release repeats the values of its claim. For a trimmed packet, only the queue's port is
    // used.
    input  logic                 release_valid_i,
    output logic                 release_ready_o,
    input  logic [IndexBits-1:0] release_account_i,
    input  logic [IndexBits-1:0] release_queue_i,
    input  logic [ SizeBits-1:0] release_cells_i,
    input  logic                 release_is_trimmed_i,

    output logic [ Accounts-1:0] paused_o,
    output logic [CountBits-1:0] held_cells_o,
    output logic [CountBits-1:0] peak_cells_o,
    output logic [CountBits-1:0] peak_headroom_o  // the peak of any one account
);
  localparam logic [2:0] Admitted = 0, OverAccount = 1, OverQueue = 2, PoolFull = 3;
  localparam logic [2:0] HeadroomFull = 4, Trimmed = 5, Unclaimed = 6;
  localparam int Threshold = 0, Reserve = 1, Headroom = 2, ResumeOffset = 3, QueueThreshold = 4;
  localparam int ThresholdBits = CountBits + 5, Flag = CountBits + 4;
  localparam int PortBits = $clog2(Ports), WaitingBits = $clog2(Verdicts + 1);
  localparam int SumBits = CountBits + 1, SignedBits = CountBits + 2;

  typedef logic [CountBits-1:0] count_t;
  typedef logic [SumBits-1:0] sum_t;

  function automatic logic exceeds(sum_t cells, logic [CountBits+3:0] threshold, count_t free);
    logic [3:0] alpha;
    alpha = threshold[CountBits+:4];
    exceeds = cells > SumBits'(threshold[0+:CountBits]) ||
        (alpha != '0 && (CountBits + 7)'(cells) > {free, 7'd0} >> ~alpha);
  endfunction

  function automatic sum_t at_least_zero(logic [SignedBits-1:0] difference);
    at_least_zero = difference[SignedBits-1] ? '0 : SumBits'(difference);
  endfunction

  // Stage 1: arbitrate between the claim and the release, and read the tables.
  logic [WaitingBits-1:0] waiting_q;  // claims whose verdicts have not been accepted
  logic clash, has_room, was_release_refused_q, claims, releases;

  assign has_room = 32'(waiting_q) != Verdicts;
  assign clash = claim_valid_i && has_room && release_valid_i &&
      (claim_account_i == release_account_i || claim_queue_i == release_queue_i);
  assign claim_ready_o = has_room && !(clash && was_release_refused_q);
  assign release_ready_o = !clash || was_release_refused_q;
  assign claims = claim_valid_i && claim_ready_o;
  assign releases = release_valid_i && release_ready_o;

  // Seven table copies: a claim reads the first four, and a release reads the last three.
  logic [7*ThresholdBits-1:0] settings;

  for (genvar copy = 0; copy < 7; copy++) begin : gen_table
    localparam int Table = copy < 3 ? copy : copy == 3 ? QueueThreshold :
        copy == 6 ? ResumeOffset : copy - 4;
    localparam int Bits = Table == Threshold || Table == QueueThreshold ? ThresholdBits : CountBits;
    logic [Bits-1:0] value;

    setting_table #(
        .Words(Accounts),
        .Bits (Bits)
    ) memory (
        .clk_i,
        .write_i(table_write_i[Table]),
        .write_address_i(table_index_i),
        .write_value_i(table_value_i[Bits-1:0]),
        .read_i(copy < 4 ? claims : releases),
        .address_i(copy < 3 ? claim_account_i : copy == 3 ? claim_queue_i : release_account_i),
        .value_o(value)
    );
    assign settings[copy*ThresholdBits+:ThresholdBits] = ThresholdBits'(value);
  end

  // Stage 2: register the words that were read, or newer values if they have just been written.
  logic [1:0] is_claim_q, is_release_q;  // in stages 2 and 3
  logic [IndexBits+PortBits+SizeBits+TagBits:0] claim_2_q, claim_3_q;
  logic [IndexBits+PortBits+SizeBits:0] release_2_q, release_3_q;

  always_ff @(posedge clk_i) begin
    is_claim_q <= {is_claim_q[0], claims};
    is_release_q <= {is_release_q[0], releases};
    claim_2_q <= {
      claim_account_i,
      PortBits'(32'(claim_queue_i) / Priorities),
      claim_cells_i,
      claim_may_trim_i,
      claim_tag_i
    };
    release_2_q <= {
      release_account_i,
      PortBits'(32'(release_queue_i) / Priorities),
      release_cells_i,
      release_is_trimmed_i
    };
    {claim_3_q, release_3_q} <= {claim_2_q, release_2_q};
    was_release_refused_q <= !release_ready_o;
    waiting_q <= waiting_q + WaitingBits'(claims) -
        WaitingBits'(verdict_valid_o && verdict_ready_i);
    if (!rst_ni) {is_claim_q, is_release_q, was_release_refused_q, waiting_q} <= '0;
  end

  // Stage 3: decide, and write back. An account's `held` counts its cells in the reserve and in the
  // shared pool.
  count_t pool_used_q, headroom_used_q, free;
  logic [Ports*CountBits-1:0] trimmed_q;

  assign free = shared_cells_i - pool_used_q;

  logic [IndexBits-1:0] in_account;
  logic [PortBits-1:0] in_port;
  logic [SizeBits-1:0] in_cells;
  logic [TagBits-1:0] in_tag;
  logic [ThresholdBits-1:0] in_threshold, in_queue_threshold;
  logic [2:0] verdict;
  logic may_trim, is_lossless, is_over, to_pool, to_headroom, trims, wants_pause;
  logic [SizeBits-1:0] to_shared;
  count_t in_held, in_headroom, in_queued, in_reserve;
  sum_t in_shared;

  assign {in_account, in_port, in_cells, may_trim, in_tag} = claim_3_q;
  assign in_threshold = settings[Threshold*ThresholdBits+:ThresholdBits];
  assign in_reserve = settings[Reserve*ThresholdBits+:CountBits];
  assign in_queue_threshold = settings[3*ThresholdBits+:ThresholdBits];
  assign is_lossless = in_threshold[Flag];
  assign in_shared = at_least_zero(
      SignedBits'(in_held) + SignedBits'(in_cells) - SignedBits'(in_reserve)
  );
  assign to_shared = in_held < in_reserve ? SizeBits'(in_shared) : in_cells;
  assign is_over = exceeds(in_shared, in_threshold[Flag-1:0], free);

  always_comb begin
    {to_pool, to_headroom, trims, wants_pause} = '0;
    if (!is_claim_q[1] || in_cells == '0) begin
      verdict = Unclaimed;
    end else if (exceeds(
            SumBits'(in_queued) + SumBits'(in_cells), in_queue_threshold[Flag-1:0], free
        )) begin
      verdict = OverQueue;
    end else if (32'(held_cells_o) + 32'(in_cells) > Cells) begin
      verdict = PoolFull;
    end else if (!paused_o[in_account] && !is_over && CountBits'(to_shared) <= free) begin
      {verdict, to_pool} = {Admitted, 1'b1};
    end else if (!is_lossless) begin
      verdict = is_over ? OverAccount : PoolFull;
    end else begin
      to_headroom = SumBits'(in_headroom) + SumBits'(in_cells) <=
          SumBits'(settings[Headroom*ThresholdBits+:CountBits]) &&
          SumBits'(headroom_used_q) + SumBits'(in_cells) <= SumBits'(headroom_cells_i);
      verdict = to_headroom ? Admitted : HeadroomFull;
      // Only a release can end a pause, so an account that holds no cells must not pause.
      wants_pause = to_headroom || in_held != '0 || in_headroom != '0;
    end
    if (verdict != Admitted && verdict != Unclaimed && may_trim && in_queue_threshold[Flag] &&
        !is_lossless && trimmed_q[in_port*CountBits+:CountBits] < trimmed_cells_i &&
        32'(held_cells_o) != Cells)
      {verdict, trims} = {Trimmed, 1'b1};
  end

  logic [IndexBits-1:0] out_account;
  logic [PortBits-1:0] out_port;
  logic [SizeBits-1:0] out_cells, from_headroom, from_held, from_shared;
  logic is_trimmed, frees, frees_trimmed, drains;
  count_t out_held, out_headroom, out_queued, out_reserve, out_shared;

  assign {out_account, out_port, out_cells, is_trimmed} = release_3_q;
  assign frees = is_release_q[1] && !is_trimmed;
  assign frees_trimmed = is_release_q[1] && is_trimmed;
  assign out_reserve = settings[(4+Reserve)*ThresholdBits+:CountBits];
  assign drains = out_headroom <= CountBits'(out_cells);
  assign from_headroom = drains ? SizeBits'(out_headroom) : out_cells;
  assign from_held = drains ? out_cells - SizeBits'(out_headroom) : '0;
  assign out_shared = CountBits'(at_least_zero(SignedBits'(out_held) - SignedBits'(out_reserve)));
  assign from_shared = !frees ? '0 :
      out_shared < CountBits'(from_held) ? SizeBits'(out_shared) : from_held;

`ifdef FORMAL
  logic [Accounts*2*CountBits-1:0] account_words;
  logic [2**$clog2(Verdicts)-1:0] is_verdict_queued;
`endif

  account_table #(
      .Words(Accounts),
      .Bits (2 * CountBits)
  ) accounts (
`ifdef FORMAL
      .words_o(account_words),
`endif
      .clk_i,
      .rst_ni,
      .read_i({releases, claims}),
      .address_i({release_account_i, claim_account_i}),
      .value_o({out_held, out_headroom, in_held, in_headroom}),
      .write_i({frees, to_pool || to_headroom}),
      .write_value_i({
        out_held - CountBits'(from_held),
        out_headroom - CountBits'(from_headroom),
        to_pool ? in_held + CountBits'(in_cells) : in_held,
        to_pool ? in_headroom : in_headroom + CountBits'(in_cells)
      })
  );

  account_table #(
      .Words(Accounts),
      .Bits (CountBits)
  ) queues (
      .clk_i,
      .rst_ni,
      .read_i({releases, claims}),
      .address_i({release_queue_i, claim_queue_i}),
      .value_o({out_queued, in_queued}),
      .write_i({frees, to_pool || to_headroom}),
      .write_value_i({out_queued - CountBits'(out_cells), in_queued + CountBits'(in_cells)})
  );

  // Each total is computed with and without the claim, so the verdict only drives a multiplexer.
  count_t headroom_left, cells_left;

  assign headroom_left = frees ? headroom_used_q - CountBits'(from_headroom) : headroom_used_q;
  assign cells_left = held_cells_o - (frees ? CountBits'(out_cells) : CountBits'(frees_trimmed));

  always_ff @(posedge clk_i) begin
    pool_used_q <= to_pool ? pool_used_q + CountBits'(to_shared) - CountBits'(from_shared) :
        pool_used_q - CountBits'(from_shared);
    headroom_used_q <= to_headroom ? headroom_left + CountBits'(in_cells) : headroom_left;
    held_cells_o <= to_pool || to_headroom ? cells_left + CountBits'(in_cells) :
        trims ? cells_left + 1'b1 : cells_left;
    for (int port = 0; port < Ports; port++) begin
      if (trims && 32'(in_port) == port) begin
        if (!frees_trimmed || out_port != in_port)
          trimmed_q[port*CountBits+:CountBits] <= trimmed_q[port*CountBits+:CountBits] + 1'b1;
      end else if (frees_trimmed && 32'(out_port) == port) begin
        trimmed_q[port*CountBits+:CountBits] <= trimmed_q[port*CountBits+:CountBits] - 1'b1;
      end
    end
    if (!rst_ni) begin
      {pool_used_q, headroom_used_q, held_cells_o} <= '0;
      trimmed_q <= '0;
    end
  end

  // Stage 4: decide on a resume, using the pool's level after the release. A full pool also causes
  // a pause, so a resume needs room in the pool too. If a claim pauses the same account in this
  // cycle, the pause wins.
  logic [IndexBits-1:0] drained_account_q;
  logic [Flag-1:0] drained_threshold_q;
  logic [TagBits+2:0] verdict_q;
  logic is_drained_q, has_verdict_q, has_verdict_room;
  count_t drained_shared_q, resume_offset_q, headroom_reached_q;

  always_ff @(posedge clk_i) begin
    is_drained_q <= frees && drains;
    if (frees) begin
      drained_account_q <= out_account;
      drained_shared_q <= out_shared - CountBits'(from_shared);
      drained_threshold_q <= settings[(4+Threshold)*ThresholdBits+:Flag];
      resume_offset_q <= settings[6*ThresholdBits+:CountBits];
    end
    if (is_drained_q && (drained_shared_q == '0 || (resume_offset_q <= free && !exceeds(
            SumBits'(drained_shared_q) + SumBits'(resume_offset_q), drained_threshold_q, free
        ))))
      paused_o[drained_account_q] <= 1'b0;
    if (wants_pause) paused_o[in_account] <= 1'b1;

    {has_verdict_q, verdict_q} <= {is_claim_q[1], verdict, in_tag};
    if (to_headroom) headroom_reached_q <= in_headroom + CountBits'(in_cells);
    if (headroom_reached_q > peak_headroom_o) peak_headroom_o <= headroom_reached_q;
    if (held_cells_o > peak_cells_o) peak_cells_o <= held_cells_o;
    if (!rst_ni) begin
      paused_o <= '0;
      {is_drained_q, has_verdict_q} <= '0;
      {headroom_reached_q, peak_headroom_o, peak_cells_o} <= '0;
    end
  end

  logic [TagBits+2:0] oldest_verdict;
  logic [7*ThresholdBits-1:0] unused_settings;

  assign {verdict_o, verdict_tag_o} = verdict_valid_o ? oldest_verdict : '0;
  assign unused_settings = settings;

  ram_fifo #(
      .Words(Verdicts),
      .Bits (TagBits + 3)
  ) verdicts (
`ifdef FORMAL
      .is_queued_o(is_verdict_queued),
`endif
      .clk_i,
      .rst_ni,
      .in_valid_i(has_verdict_q),
      .in_ready_o(has_verdict_room),
      .in_data_i(verdict_q),
      .out_valid_o(verdict_valid_o),
      .out_ready_i(verdict_ready_i),
      .out_data_o(oldest_verdict)
  );

  handshake_check #(
      .Bits(2 * IndexBits + SizeBits)
  ) claim_check (
      .clk_i,
      .rst_ni,
      .valid_i(claim_valid_i),
      .ready_i(claim_ready_o),
      .data_i ({claim_account_i, claim_queue_i, claim_cells_i})
  );

`ifdef FORMAL
  // These properties hold even if the caller releases cells that it never claimed.
  count_t all_headroom;

  always_comb begin
    all_headroom = '0;
    for (int account = 0; account < Accounts; account++) begin
      all_headroom = all_headroom + account_words[account*2*CountBits+:CountBits];
      if (rst_ni) assert (paused_o[account] || account_words[account*2*CountBits+:CountBits] == '0);
    end
    if (rst_ni) begin
      assert (all_headroom == headroom_used_q && (has_verdict_room || !has_verdict_q));
      assert (32'(waiting_q) ==
              $countones({is_claim_q, has_verdict_q, is_verdict_queued, verdict_valid_o}));
    end
  end
`endif

// The proof makes arbitrary releases, so these assertions are left out of it.
`ifndef SYNTHESIS
`ifndef FORMAL
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      begin : verdict_has_room
        assert (!has_verdict_q || has_verdict_room);
      end
      begin : memory_is_not_exceeded
        assert (32'(held_cells_o) <= 32'(Cells));
      end
      begin : parts_are_within_the_whole
        assert (SumBits'(pool_used_q) + SumBits'(headroom_used_q) <= SumBits'(held_cells_o));
      end
      if (frees) begin
        begin : released_cells_are_held
          assert (CountBits'(from_held) <= out_held && CountBits'(out_cells) <= out_queued);
        end
        begin : headroom_means_a_pause
          assert (out_headroom == '0 || paused_o[out_account]);
        end
      end
      if (frees_trimmed) begin : trimmed_cell_is_held
        assert (trimmed_q[out_port*CountBits+:CountBits] != '0);
      end
    end
  end
`endif
`endif
endmodule
