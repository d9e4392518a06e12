#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Pipelined admission control for a shared buffer. sv/buffer_manager.sv describes the ports.
template <unsigned Ports, unsigned Priorities, unsigned Cells, unsigned SizeBits, unsigned Verdicts,
          unsigned TagBits>
class BufferManager : public sc_module {
 public:
  static constexpr unsigned kAccounts = Ports * Priorities;
  static constexpr unsigned kCountBits = index_bits(Cells + 1);
  using Count = Bits<kCountBits>;
  using Setting = Bits<kCountBits + 5>;
  using Index = Bits<index_bits(kAccounts)>;
  using Size = Bits<SizeBits>;
  using Tag = Bits<TagBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Count> shared_cells_i{"shared_cells_i"};
  sc_in<Count> headroom_cells_i{"headroom_cells_i"};
  sc_in<Count> trimmed_cells_i{"trimmed_cells_i"};
  sc_in<Bits<5>> table_write_i{"table_write_i"};
  sc_in<Index> table_index_i{"table_index_i"};
  sc_in<Setting> table_value_i{"table_value_i"};
  sc_in<bool> claim_valid_i{"claim_valid_i"};
  sc_out<bool> claim_ready_o{"claim_ready_o"};
  sc_in<Index> claim_account_i{"claim_account_i"};
  sc_in<Index> claim_queue_i{"claim_queue_i"};
  sc_in<Size> claim_cells_i{"claim_cells_i"};
  sc_in<bool> claim_may_trim_i{"claim_may_trim_i"};
  sc_in<Tag> claim_tag_i{"claim_tag_i"};
  sc_out<bool> verdict_valid_o{"verdict_valid_o"};
  sc_in<bool> verdict_ready_i{"verdict_ready_i"};
  sc_out<Bits<3>> verdict_o{"verdict_o"};
  sc_out<Tag> verdict_tag_o{"verdict_tag_o"};
  sc_in<bool> release_valid_i{"release_valid_i"};
  sc_out<bool> release_ready_o{"release_ready_o"};
  sc_in<Index> release_account_i{"release_account_i"};
  sc_in<Index> release_queue_i{"release_queue_i"};
  sc_in<Size> release_cells_i{"release_cells_i"};
  sc_in<bool> release_is_trimmed_i{"release_is_trimmed_i"};
  sc_out<Bits<kAccounts>> paused_o{"paused_o"};
  sc_out<Count> held_cells_o{"held_cells_o"};
  sc_out<Count> peak_cells_o{"peak_cells_o"};
  sc_out<Count> peak_headroom_o{"peak_headroom_o"};

  SC_HAS_PROCESS(BufferManager);
  explicit BufferManager(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(arbitrate);
    sensitive << claim_valid_i << claim_account_i << claim_queue_i << release_valid_i
              << release_account_i << release_queue_i << waiting_ << was_release_refused_;
    SC_CTHREAD(keep_accounts, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  using Sum = Bits<kCountBits + 1>;
  using Waiting = Bits<index_bits(Verdicts + 1)>;
  using Place = Bits<index_bits(Verdicts) + 1>;

  // Tables.
  static constexpr unsigned kThreshold = 0;
  static constexpr unsigned kReserve = 1;
  static constexpr unsigned kHeadroom = 2;
  static constexpr unsigned kResumeOffset = 3;
  static constexpr unsigned kQueueThreshold = 4;
  static constexpr unsigned kFlag = kCountBits + 4;
  // Verdicts.
  static constexpr unsigned kAdmitted = 0;
  static constexpr unsigned kOverAccount = 1;
  static constexpr unsigned kOverQueue = 2;
  static constexpr unsigned kPoolFull = 3;
  static constexpr unsigned kHeadroomFull = 4;
  static constexpr unsigned kTrimmed = 5;
  static constexpr unsigned kUnclaimed = 6;
  static constexpr unsigned kVerdictWords = 1U << index_bits(Verdicts);

  /// A claim or a release in the pipeline.
  struct Request {
    bool is_valid = false;
    Index account = 0;
    Index queue = 0;
    Size cells = 0;
    bool trims = false;
    Tag tag = 0;
  };

  void arbitrate() {
    const bool has_room = waiting_.read() != Verdicts;
    const bool clash = has_room && claim_valid_i.read() && release_valid_i.read() &&
                       (claim_account_i.read() == release_account_i.read() ||
                        claim_queue_i.read() == release_queue_i.read());
    claim_ready_o = has_room && !(clash && was_release_refused_.read());
    release_ready_o = !clash || was_release_refused_.read();
  }

  /// Runs the stages from last to first, so that each reads the previous cycle's value of the stage
  /// before it.
  void keep_accounts() {
    Request claim_2;
    Request claim_3;
    Request release_2;
    Request release_3;
    clear();
    wait();
    while (true) {
      for (unsigned table = 0; table < 5; ++table) {
        if (table_write_i.read()[table])
          tables_[table][table_index_i.read()] = table_value_i.read();
      }
      pass_verdicts();
      if (held_cells_o.read() > peak_cells_o.read()) peak_cells_o = held_cells_o.read();
      if (headroom_reached_ > peak_headroom_o.read()) peak_headroom_o = headroom_reached_;

      const Count free = shared_cells_i.read() - pool_used_;
      if (is_drained_ && may_resume(free)) paused_[drained_account_.to_uint()] = false;
      has_verdict_ = claim_3.is_valid;
      verdict_tag_ = claim_3.tag;
      if (claim_3.is_valid) verdict_ = judge(claim_3, free);
      is_drained_ = false;
      if (release_3.is_valid) release(release_3);
      paused_o = paused_;
      held_cells_o = held_cells_;

      claim_3 = claim_2;
      release_3 = release_2;
      claim_2.is_valid = claim_valid_i.read() && claim_ready_o.read();
      claim_2.account = claim_account_i.read();
      claim_2.queue = claim_queue_i.read();
      claim_2.cells = claim_cells_i.read();
      claim_2.trims = claim_may_trim_i.read();
      claim_2.tag = claim_tag_i.read();
      release_2.is_valid = release_valid_i.read() && release_ready_o.read();
      release_2.account = release_account_i.read();
      release_2.queue = release_queue_i.read();
      release_2.cells = release_cells_i.read();
      release_2.trims = release_is_trimmed_i.read();

      Waiting waiting = waiting_.read();
      if (claim_2.is_valid) ++waiting;
      if (verdict_valid_o.read() && verdict_ready_i.read()) --waiting;
      waiting_ = waiting;
      was_release_refused_ = !release_ready_o.read();
      wait();
    }
  }

  void clear() {
    for (unsigned index = 0; index < kAccounts; ++index) {
      held_[index] = 0;
      in_headroom_[index] = 0;
      queued_[index] = 0;
    }
    for (unsigned port = 0; port < Ports; ++port) trimmed_[port] = 0;
    pool_used_ = 0;
    headroom_used_ = 0;
    held_cells_ = 0;
    headroom_reached_ = 0;
    paused_ = 0;
    is_drained_ = false;
    has_verdict_ = false;
    oldest_verdict_ = 0;
    newest_verdict_ = 0;
    waiting_ = 0;
    was_release_refused_ = false;
    verdict_valid_o = false;
    verdict_o = 0;
    verdict_tag_o = 0;
    paused_o = 0;
    held_cells_o = 0;
    peak_cells_o = 0;
    peak_headroom_o = 0;
  }

  void pass_verdicts() {
    if (!verdict_valid_o.read() || verdict_ready_i.read()) {
      const bool has_any = oldest_verdict_ != newest_verdict_;
      verdict_valid_o = has_any;
      verdict_o = has_any ? verdicts_[oldest_verdict_ % kVerdictWords] : Bits<3>(0);
      verdict_tag_o = has_any ? verdict_tags_[oldest_verdict_ % kVerdictWords] : Tag(0);
      if (has_any) ++oldest_verdict_;
    }
    if (has_verdict_) {
      verdicts_[newest_verdict_ % kVerdictWords] = verdict_;
      verdict_tags_[newest_verdict_ % kVerdictWords] = verdict_tag_;
      ++newest_verdict_;
    }
  }

  static bool exceeds(const Sum& cells, const Setting& threshold, const Count& free) {
    const Bits<4> alpha = threshold >> kCountBits;
    const Bits<kCountBits + 15> share = Bits<kCountBits + 15>(free) << alpha.to_uint();
    return cells > Count(threshold) || (alpha != 0 && cells > share >> 8);
  }

  /// The cells that an account has in the shared pool, if it holds `held` outside its headroom.
  Sum shared_of(const Index& account, const Sum& held) {
    const Count reserve = tables_[kReserve][account];
    return held > reserve ? Sum(held - reserve) : Sum(0);
  }

  /// Returns the verdict on a claim, and allocates the claim's cells if it is admitted.
  Bits<3> judge(const Request& claim, const Count& free) {
    const Setting threshold = tables_[kThreshold][claim.account];
    const Setting queue_threshold = tables_[kQueueThreshold][claim.queue];
    const Count held = held_[claim.account];
    const Sum shared = shared_of(claim.account, Sum(held + claim.cells));
    const Sum to_shared = shared - shared_of(claim.account, Sum(held));
    const bool is_over = exceeds(shared, threshold, free);

    Bits<3> verdict = kAdmitted;
    if (claim.cells == 0) {
      verdict = kUnclaimed;
    } else if (exceeds(Sum(queued_[claim.queue] + claim.cells), queue_threshold, free)) {
      verdict = kOverQueue;
    } else if (Sum(held_cells_ + claim.cells) > Cells) {
      verdict = kPoolFull;
    } else if (!paused_o.read()[claim.account.to_uint()] && !is_over && to_shared <= free) {
      held_[claim.account] += claim.cells;
      pool_used_ += to_shared;
    } else if (threshold[kFlag]) {
      verdict = take_headroom(claim) ? kAdmitted : kHeadroomFull;
    } else {
      verdict = is_over ? kOverAccount : kPoolFull;
    }

    const unsigned port = claim.queue.to_uint() / Priorities;
    if (verdict == kAdmitted) {
      queued_[claim.queue] += claim.cells;
      held_cells_ += claim.cells;
    } else if (verdict != kUnclaimed && claim.trims && queue_threshold[kFlag] &&
               !threshold[kFlag] && trimmed_[port] < trimmed_cells_i.read() &&
               held_cells_ != Cells) {
      verdict = kTrimmed;
      trimmed_[port] += 1U;
      ++held_cells_;
    }
    return verdict;
  }

  bool take_headroom(const Request& claim) {
    const Sum headroom = in_headroom_[claim.account] + claim.cells;
    const bool fits = headroom <= Count(tables_[kHeadroom][claim.account]) &&
                      Sum(headroom_used_ + claim.cells) <= headroom_cells_i.read();
    if (fits) {
      in_headroom_[claim.account] = headroom;
      headroom_reached_ = headroom;
      headroom_used_ += claim.cells;
    }
    if (held_[claim.account] != 0 || in_headroom_[claim.account] != 0)
      paused_[claim.account.to_uint()] = true;
    return fits;
  }

  void release(const Request& leaving) {
    if (leaving.trims) {
      trimmed_[leaving.queue.to_uint() / Priorities] -= 1U;
      --held_cells_;
    } else {
      const Count headroom = in_headroom_[leaving.account];
      const Count from_headroom = headroom < leaving.cells ? headroom : Count(leaving.cells);
      const Count held = held_[leaving.account] - (leaving.cells - from_headroom);
      drained_shared_ = shared_of(leaving.account, Sum(held));
      pool_used_ -= shared_of(leaving.account, Sum(held_[leaving.account])) - drained_shared_;
      held_[leaving.account] = held;
      in_headroom_[leaving.account] = headroom - from_headroom;
      headroom_used_ -= from_headroom;
      queued_[leaving.queue] -= leaving.cells;
      held_cells_ -= leaving.cells;
      is_drained_ = headroom == from_headroom;
      drained_account_ = leaving.account;
    }
  }

  bool may_resume(const Count& free) {
    const Count offset = tables_[kResumeOffset][drained_account_];
    return drained_shared_ == 0 ||
           (offset <= free &&
            !exceeds(Sum(drained_shared_ + offset), tables_[kThreshold][drained_account_], free));
  }

  sc_signal<Waiting> waiting_{"waiting"};
  sc_signal<bool> was_release_refused_{"was_release_refused"};
  std::array<std::array<Setting, kAccounts>, 5> tables_;
  // The accounts.
  std::array<Count, kAccounts> held_;  ///< cells in the account's reserve and in the pool
  std::array<Count, kAccounts> in_headroom_;
  std::array<Count, kAccounts> queued_;
  std::array<Count, Ports> trimmed_;
  Count pool_used_;
  Count headroom_used_;
  Count held_cells_;
  Count headroom_reached_;
  Bits<kAccounts> paused_;
  // The last release, if it emptied its account's headroom.
  bool is_drained_ = false;
  Index drained_account_;
  Count drained_shared_;
  // The newest verdict, and the FIFO of verdicts that wait to be accepted.
  bool has_verdict_ = false;
  Bits<3> verdict_;
  Tag verdict_tag_;
  std::array<Bits<3>, kVerdictWords> verdicts_;
  std::array<Tag, kVerdictWords> verdict_tags_;
  Place oldest_verdict_;
  Place newest_verdict_;
};

}  // namespace weft::rtl
