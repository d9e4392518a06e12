// Parses the output of nccl-tests. The columns vary with the version and the collective, a launcher
// may put a prefix on each line, and NCCL's own log may interrupt a row. So a row is recognised by
// the name of its data type.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>

#include "log_parser.hpp"

namespace weft::benchmark_log {
namespace {

const std::map<std::string, std::int64_t> kElementBytes{
    {"int8", 1},  {"uint8", 1},    {"char", 1},   {"f8e4m3", 1}, {"f8e5m2", 1},
    {"half", 2},  {"bfloat16", 2}, {"int", 4},    {"int32", 4},  {"uint32", 4},
    {"float", 4}, {"int64", 8},    {"uint64", 8}, {"double", 8}};
const std::set<std::string> kReducingOperators{"sum", "prod", "max", "min", "avg", "mulsum"};
const std::map<std::string, std::string> kPatternsByProgram{
    {"all_reduce_perf", "all_reduce"},
    {"all_gather_perf", "all_gather"},
    {"reduce_scatter_perf", "reduce_scatter"},
    {"alltoall_perf", "all_to_all"},
    {"broadcast_perf", "broadcast"}};
constexpr const char* kKnownTests =
    "measure all_reduce, all_gather, reduce_scatter, alltoall or broadcast";

/// A time below this is printed with a decimal point, so a whole number below it must be the root.
constexpr std::int64_t kMinWholeTimeUs = 10'000;
constexpr std::int64_t kMaxRanksListed = 1 << 20;

/// Returns the word that is `distance` words after `name`, or "".
std::string word_after(const Parser::Words& words, const char* name, std::size_t distance = 1) {
  const std::size_t place = std::find(words.begin(), words.end(), name) - words.begin() + distance;
  return place < words.size() ? words[place] : "";
}

bool has_word(const Parser::Words& words, const char* name) {
  return !word_after(words, name, 0).empty();
}

/// One run of a test, from its banner to its last row.
class TestRun {
 public:
  bool has_rows() const { return first_row_.has_value(); }

  void read_program(const std::string& path) {
    const std::string program = path.substr(path.rfind('/') + 1);
    for (const auto& [name, pattern] : kPatternsByProgram) {
      if (starts_with(program, name)) sweep_.patterns = {pattern};
    }
    if (sweep_.patterns.empty() && program.find("_perf") != std::string::npos)
      throw ValueError("Weft has no pattern for " + excerpt(program), kKnownTests);
  }

  void read_settings(const Parser::Words& words, const Origin& origin) {
    sweep_.facts = {{"nccl.gpus_per_thread", word_after(words, "nGpus"), origin}};
  }

  void read_rank(const Parser::Words& words, std::int64_t rank) {
    if (count_in(word_after(words, "Group")).value_or(0) > 0)
      throw ValueError("the ranks are split into groups", "measure without NCCL_TESTS_SPLIT");
    if (rank >= kMaxRanksListed) throw ValueError("the rank is out of range", "remove the line");
    machine_by_rank_[rank] = word_after(words, "on");
    const auto is_bus = [](const std::string& word) { return word.back() == ']'; };
    sweep_.gpu_name = fmt::format(
        "{}",
        fmt::join(std::find_if(words.rbegin(), words.rend(), is_bus).base(), words.end(), " "));
  }

  void read_heading(const Parser::Words& words) {
    if (has_word(words, "cputime"))
      throw ValueError("the times are the CPU's, and not the collective's", "measure without -C 1");
    has_old_heading_ = !has_word(words, "root");
    has_operator_column_ = has_word(words, "redop");
  }

  /// Reads a row or the rest of one. Any other line is ignored.
  void read_row(const Parser::Words& words, const Origin& origin) {
    for (std::size_t type = 2; type < words.size(); ++type) {
      const auto element = kElementBytes.find(words[type]);
      if (element == kElementBytes.end()) continue;
      const auto bytes = count_in(words[type - 2]);
      const auto count = count_in(words[type - 1]);
      if (!bytes || !count) continue;
      drop_open_row();
      open_row_ = Head{*bytes, std::min(*count, *bytes) * element->second, origin};
      read_results(words, read_operator_and_root(words, type + 1));
      return;
    }
    // This may be the rest of a row that a log line interrupted, perhaps after a launcher's prefix.
    if (open_row_ && !read_results(words, 0)) read_results(words, 1);
  }

  /// Call it only if the run has rows.
  MeasuredSweep finish() {
    drop_open_row();
    sweep_.origin = first_row_->origin;
    const std::int64_t blocks =
        first_row_->bytes / std::max<std::int64_t>(1, first_row_->block_bytes);
    if (sweep_.patterns.empty()) sweep_.patterns = patterns_of(*first_row_, blocks > 1);
    count_ranks(blocks);
    return sweep_;
  }

 private:
  /// The part of a row that is printed before the test is run.
  struct Head {
    std::int64_t bytes;
    std::int64_t block_bytes;  ///< the `count` column, in bytes
    Origin origin;
    bool reduces = false;
    bool has_root = false;
  };

  /// Reads the optional operator and root columns. Returns the index of the next word.
  std::size_t read_operator_and_root(const Parser::Words& words, std::size_t place) {
    const auto word = [&] { return place < words.size() ? words[place] : std::string(); };
    open_row_->reduces = kReducingOperators.count(word()) != 0;
    if (open_row_->reduces || word() == "none") ++place;
    open_row_->has_root = count_in(word()).value_or(kMinWholeTimeUs) < kMinWholeTimeUs;
    return open_row_->has_root || word() == "-1" ? place + 1 : place;
  }

  /// Reads the out-of-place time, algbw, busbw and errors. Returns false if they are not at
  /// `first`.
  bool read_results(const Parser::Words& words, std::size_t first) {
    if (first + 4 > words.size()) return false;
    const auto time = number_in(words[first]);
    const auto algbw = number_in(words[first + 1]);
    const auto busbw = number_in(words[first + 2]);
    if (!time || !algbw || !busbw) return false;
    const Head head = *std::exchange(open_row_, std::nullopt);
    if (head.bytes == 0) return true;
    add_row(sweep_, head.bytes, time->value);
    // The oldest versions leave a rank's own block out of algbw.
    const double implied = static_cast<double>(head.bytes) / time->value / 1000;
    if (algbw->value > 1.06 * implied + 0.01 || algbw->value < 0.47 * implied - 0.01) {
      throw ValueError(fmt::format("{} B in {} us is not the row's {} GB/s", head.bytes,
                                   words[first], words[first + 1]),
                       "mend or remove the row");
    }
    note_bus_factor(sweep_, *busbw, *algbw);
    if (!first_row_) first_row_ = head;
    if (words.size() >= first + 8 && count_in(words[first + 3]) &&
        (words[first + 7] == "N/A" || count_in(words[first + 7])))
      checks_in_place_ = words[first + 7] != "N/A";
    return true;
  }

  void drop_open_row() {
    if (open_row_ && open_row_->bytes > 0) sweep_.broken_lines.push_back(open_row_->origin.line);
    open_row_.reset();
  }

  /// Infers the collective from a row. An all-to-all differs from an all-gather only in that it has
  /// no in-place check. In the old layout, it also has a `redop` heading over blank cells.
  std::vector<std::string> patterns_of(const Head& row, bool has_blocks) const {
    if (row.has_root && (row.reduces || has_blocks))
      throw InputError(row.origin, "Weft has no pattern for reduce, gather or scatter",
                       kKnownTests);
    if (row.reduces) return {has_blocks ? "reduce_scatter" : "all_reduce"};
    if (!has_blocks) return {"broadcast"};
    if (has_old_heading_) return {has_operator_column_ ? "all_to_all" : "all_gather"};
    if (checks_in_place_) return {*checks_in_place_ ? "all_gather" : "all_to_all"};
    return {"all_gather", "all_to_all"};
  }

  /// An excerpt may have only the first few `Rank` lines, so their count is used only if it agrees
  /// with the bus factor.
  void count_ranks(std::int64_t blocks) {
    const std::int64_t listed = machine_by_rank_.empty() ? 0 : machine_by_rank_.rbegin()->first + 1;
    const auto& factor = sweep_.bus_factor;
    if (blocks > 1) {
      sweep_.ranks = blocks;
      sweep_.bus_factor.reset();
    } else if (listed > 0 && (!factor || factor->min <= 2 * ratio(listed - 1, listed) ||
                              sweep_.patterns.front() != "all_reduce")) {
      sweep_.ranks = listed;
    }
    if (sweep_.ranks != listed || machine_by_rank_.size() != static_cast<std::size_t>(listed))
      return;
    std::set<std::string> machines;
    for (const auto& entry : machine_by_rank_) machines.insert(entry.second);
    sweep_.machines = machines.size();
  }

  MeasuredSweep sweep_{"nccl-tests", {}};
  std::map<std::int64_t, std::string> machine_by_rank_;
  bool has_old_heading_ = false;
  bool has_operator_column_ = false;
  std::optional<bool> checks_in_place_;
  std::optional<Head> open_row_;
  std::optional<Head> first_row_;
};

class NcclTestsParser final : public Parser {
 public:
  void read(const std::string& /*line*/, const Words& words, const Origin& origin) override {
    const auto rank = count_in(word_after(words, "Rank"));
    if (word_after(words, "Collective", 2) == "starting:") {
      run_for_header().read_program(word_after(words, "starting:"));
    } else if (has_word(words, "nThread") && count_in(word_after(words, "nGpus"))) {
      run_for_header().read_settings(words, origin);
    } else if (rank && has_word(words, "Pid")) {
      run_.read_rank(words, *rank);
    } else if (has_word(words, "algbw") && has_word(words, "size")) {
      run_for_header().read_heading(words);
    } else {
      run_.read_row(words, origin);
    }
    if (has_word(words, "Using") && has_word(words, "devices")) run_for_header();
  }

  std::vector<MeasuredSweep> finish() override {
    run_for_header();
    return sweeps_;
  }

 private:
  /// Returns the run that a header line belongs to. A header after some rows starts the next run.
  TestRun& run_for_header() {
    if (run_.has_rows()) sweeps_.push_back(std::exchange(run_, {}).finish());
    return run_;
  }

  TestRun run_;
  std::vector<MeasuredSweep> sweeps_;
};

}  // namespace

std::unique_ptr<Parser> make_nccl_tests_parser() { return std::make_unique<NcclTestsParser>(); }

}  // namespace weft::benchmark_log
