#include <deque>
#include <optional>

#include <weft/rtl/buffer_manager.hpp>

#include "stimulus.hpp"

namespace weft::test::buffer_manager_bench {
namespace {

constexpr std::uint64_t kAdmitted = 0;
constexpr std::uint64_t kTrimmed = 5;
constexpr std::uint64_t kVerdicts = 7;
constexpr std::uint64_t kTables = 5;

struct Claim {
  std::uint64_t account;
  std::uint64_t queue;
  std::uint64_t cells;
  bool is_trimmed = false;
};

/// Plays senders that ignore pauses, and outputs that free packets in any order. The SystemC and
/// the Verilog must agree on each verdict, and the bench checks that no cell is leaked.
class Traffic {
 public:
  explicit Traffic(Lockstep& bench)
      : bench_(bench),
        accounts_(std::uint64_t{1} * bench.parameter("Ports") * bench.parameter("Priorities")),
        cells_(bench.parameter("Cells")) {
    bench["shared_cells_i"].set(bench.up_to(cells_));
    bench["headroom_cells_i"].set(bench.up_to(cells_));
    bench["trimmed_cells_i"].set(bench.up_to(4));
  }

  void run_cycle() {
    bench_["table_write_i"].set(0);
    if (words_written_ < kTables * accounts_) return write_setting(words_written_++);
    offer();
    bench_.settle();
    if (passes(bench_, "claim_valid_i", "claim_ready_o"))
      judging_.push_back(*std::exchange(claim_, {}));
    if (passes(bench_, "release_valid_i", "release_ready_o")) release_.reset();
    if (passes(bench_, "verdict_valid_o", "verdict_ready_i")) take_verdict();
    bench_.cover("a release that waits", bench_["release_ready_o"].get() == 0);

    const bool is_empty = !claim_ && !release_ && judging_.empty() && held_.empty();
    cycles_empty_ = is_empty ? cycles_empty_ + 1 : 0;
    bench_.require(
        cycles_empty_ <= 4 || (bench_["held_cells_o"].get() == 0 && bench_["paused_o"].get() == 0),
        "an empty buffer holds nothing, and pauses nobody");
    const std::uint64_t paused = bench_["paused_o"].get();
    bench_.cover("a resume", (std::exchange(was_paused_, paused) & ~paused) != 0);
  }

 private:
  void write_setting(std::uint64_t word) {
    const std::uint64_t table = word % kTables;
    const int count_bits = bench_["held_cells_o"].width();
    const bool is_threshold = table == 0 || table == kTables - 1;
    const std::uint64_t alpha = bench_.chance(0.3)   ? 0
                                : bench_.chance(0.7) ? 7 + bench_.below(4)
                                                     : bench_.below(16);
    const std::uint64_t flag = bench_.below(2);
    bench_["table_write_i"].set(1U << table);
    bench_["table_index_i"].set(word / kTables);
    bench_["table_value_i"].set(is_threshold ? (flag << 4 | alpha) << count_bits |
                                                   (cells_ - bench_.up_to(cells_))
                                             : bench_.up_to(cells_ / 4));
  }

  void offer() {
    if (!claim_ && bench_.sometimes(0)) {
      claim_ = {bench_.up_to(accounts_ - 1), bench_.up_to(accounts_ - 1),
                bench_.any("claim_cells_i")};
      bench_["claim_account_i"].set(claim_->account);
      bench_["claim_queue_i"].set(claim_->queue);
      bench_["claim_cells_i"].set(claim_->cells);
      bench_["claim_may_trim_i"].set(bench_.chance(0.7));
      bench_["claim_tag_i"].set(claim_->account + claim_->cells);
    }
    if (!release_ && !held_.empty() && bench_.sometimes(1)) {
      std::swap(held_[bench_.below(held_.size())], held_.back());
      release_ = held_.back();
      held_.pop_back();
      bench_["release_account_i"].set(release_->account);
      bench_["release_queue_i"].set(release_->queue);
      bench_["release_cells_i"].set(release_->cells);
      bench_["release_is_trimmed_i"].set(release_->is_trimmed);
    }
    bench_["claim_valid_i"].set(claim_.has_value());
    bench_["release_valid_i"].set(release_.has_value());
    bench_["verdict_ready_i"].set(bench_.sometimes(2) || bench_.sometimes(3));
  }

  void take_verdict() {
    Claim claim = judging_.at(0);
    judging_.pop_front();
    const Pin& tag = bench_["verdict_tag_o"];
    bench_.require(tag.get() == (claim.account + claim.cells) % (1U << tag.width()),
                   "verdicts keep their order");
    const std::uint64_t verdict = bench_["verdict_o"].get();
    for (std::uint64_t code = 0; code < kVerdicts; ++code)
      bench_.cover("verdict " + std::to_string(code), verdict == code);
    claim.is_trimmed = verdict == kTrimmed;
    if (verdict == kAdmitted || claim.is_trimmed) held_.push_back(claim);
  }

  Lockstep& bench_;
  std::uint64_t accounts_;
  std::uint64_t cells_;
  std::uint64_t words_written_ = 0;
  std::optional<Claim> claim_;
  std::optional<Claim> release_;
  std::deque<Claim> judging_;
  std::vector<Claim> held_;
  std::uint64_t was_paused_ = 0;
  int cycles_empty_ = 0;
};

void stimulate(Lockstep& bench) { run_afresh<Traffic>(bench); }

const Bench<rtl::BufferManager, WEFT_BUFFER_MANAGER_VARIANTS> kBench(
    "buffer_manager", stimulate, [](auto& b) {
      return std::tie(
          b.clk_i, b.rst_ni, b.shared_cells_i, b.headroom_cells_i, b.trimmed_cells_i,
          b.table_write_i, b.table_index_i, b.table_value_i, b.claim_valid_i, b.claim_ready_o,
          b.claim_account_i, b.claim_queue_i, b.claim_cells_i, b.claim_may_trim_i, b.claim_tag_i,
          b.verdict_valid_o, b.verdict_ready_i, b.verdict_o, b.verdict_tag_o, b.release_valid_i,
          b.release_ready_o, b.release_account_i, b.release_queue_i, b.release_cells_i,
          b.release_is_trimmed_i, b.paused_o, b.held_cells_o, b.peak_cells_o, b.peak_headroom_o);
    });

}  // namespace
}  // namespace weft::test::buffer_manager_bench
