// Fits the model's keys to an RTL switch. Each group of keys is searched on the rows that depend on
// it most: the latency on lone packets, the datapath on pairs, and the queueing on uniform traffic.
// Finally, the keys that are not needed are removed.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/rtl_comparison/model_fit.hpp>

namespace weft {
namespace {

using Pattern = TrafficCase::Pattern;
using RowNumbers = std::vector<std::size_t>;
using Candidates = std::vector<SwitchKeys>;

constexpr const char* kClockKey = "switch.clock";
constexpr const char* kForwardingKey = "switch.forwarding";
constexpr const char* kWidthKey = "switch.pipeline.width";
constexpr const char* kPacketRateKey = "switch.pipeline.packets_per_cycle";
constexpr const char* kPipelinePortsKey = "switch.pipeline.ports";
constexpr const char* kArchitectureKey = "switch.architecture";
constexpr const char* kSpeedupKey = "switch.crossbar.speedup";
constexpr const char* kCrossbarCellKey = "switch.crossbar.cell";
/// Only the sum of these stages can be measured. The first two are changed first, because they
/// delay no pause frame or credit.
constexpr std::array kStageKeys{"switch.pipeline.route_cycles", "switch.pipeline.arbitrate_cycles",
                                "switch.pipeline.parse_cycles", "switch.pipeline.admit_cycles",
                                "switch.pipeline.egress_cycles"};

constexpr std::int64_t kWidestBytes = 4'096;

SwitchKeys with(SwitchKeys keys, const SwitchKeys& changes) {
  for (const auto& [key, value] : changes) keys[key] = value;
  return keys;
}

std::string bytes_text(std::int64_t bytes) { return fmt::format("{}B", bytes); }

std::int64_t power_of_two_from(double min) {
  std::int64_t power = 1;
  while (static_cast<double>(power) < min) power *= 2;
  return power;
}

/// Enumerates the numbers with three significant digits. Step 0 is 0.0001, and every 900 steps
/// multiply it by 10.
double number_at(std::int64_t step) {
  const std::int64_t decade = step / 900;
  return static_cast<double>(100 + step % 900) * std::pow(10, decade - 6);
}
constexpr std::int64_t kStepOfATenth = 2'700;
constexpr std::int64_t kStepOfTen = 4'500;
constexpr std::int64_t kStepOfAThousand = 6'300;

std::string rounded(double number, int digits) {
  return fmt::format("{:g}", parse_real(fmt::format("{:.{}g}", number, digits)));
}

class ModelFitter {
 public:
  explicit ModelFitter(const FitProblem& problem)
      : problem_(problem),
        cycle_ns_(1e9 / static_cast<double>(problem.rtl_clock)),
        idle_(rows_of({Pattern::kIdle})),
        pairs_(rows_of({Pattern::kOnePair, Pattern::kAllPairs})),
        loaded_(rows_of({Pattern::kOnePair, Pattern::kAllPairs, Pattern::kUniform})),
        all_(problem.rows.size()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  SwitchKeys fit() const {
    SwitchKeys keys = fit_latency({});
    if (agrees(keys, all_)) return best_of({{}, keys}, all_);

    SwitchKeys clocked;
    if (parse_frequency(problem_.given(kClockKey)) != problem_.rtl_clock)
      clocked[kClockKey] = fmt::format("{}MHz", static_cast<double>(problem_.rtl_clock) / 1e6);
    SwitchKeys fuller = fit_latency(fit_datapath(fit_latency(clocked)));
    fuller = without_unneeded_keys(fit_latency(fit_queueing(fuller)));
    return best_of({{}, keys, fuller}, all_);
  }

 private:
  RowNumbers rows_of(const std::vector<Pattern>& patterns) const {
    RowNumbers rows;
    for (std::size_t row = 0; row < problem_.rows.size(); ++row) {
      if (std::count(patterns.begin(), patterns.end(), problem_.rows[row].traffic.pattern) != 0)
        rows.push_back(row);
    }
    return rows;
  }

  std::string value_of(const SwitchKeys& keys, const std::string& key) const {
    return keys.count(key) != 0 ? keys.at(key) : problem_.given(key);
  }

  std::optional<std::vector<Deviation>> deviations(const SwitchKeys& keys,
                                                   const RowNumbers& rows) const {
    const auto figures = problem_.run_model(keys, rows);
    if (!figures) return std::nullopt;
    std::vector<Deviation> all;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const auto own = problem_.rows[rows[place]].deviations_of((*figures)[place], cycle_ns_);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  bool agrees(const SwitchKeys& keys, const RowNumbers& rows) const {
    const auto all = deviations(keys, rows);
    return all && std::all_of(all->begin(), all->end(),
                              [](const Deviation& one) { return one.is_within_tolerance(); });
  }

  /// The loss grows slowly beyond the tolerance, so that one row that cannot be fitted does not
  /// spoil the others.
  double loss(const SwitchKeys& keys, const RowNumbers& rows) const {
    const auto all = deviations(keys, rows);
    if (!all) return std::numeric_limits<double>::infinity();
    double sum = 0;
    for (const Deviation& one : *all) {
      const double tolerances = std::min(std::abs(one.error) / one.tolerance, 1e9);
      sum += std::log1p(tolerances * tolerances) + (one.is_within_tolerance() ? 0 : 1);
    }
    return sum;
  }

  /// A later candidate wins only if it is clearly better, so the simplest must come first.
  SwitchKeys best_of(const Candidates& candidates, const RowNumbers& rows) const {
    constexpr double kMinGain = 0.25;
    constexpr double kMinShareGained = 0.01;
    const SwitchKeys* best = &candidates.front();
    double best_loss = std::numeric_limits<double>::infinity();
    for (const SwitchKeys& candidate : candidates) {
      const double own = loss(candidate, rows);
      if (own + kMinGain >= best_loss * (1 - kMinShareGained)) continue;
      best = &candidate;
      best_loss = own;
    }
    return *best;
  }

  /// The lowest step at which the model delivers as much as the RTL in a row, or `high` if there is
  /// none.
  std::int64_t lowest_step_that_keeps_up(
      std::size_t row, std::int64_t low, std::int64_t high,
      const std::function<SwitchKeys(std::int64_t)>& keys_at) const {
    constexpr double kAsMuch = 0.998;  // a few packets fall on either side of the run's ends
    while (low < high) {
      const std::int64_t middle = (low + high) / 2;
      const auto figures = problem_.run_model(keys_at(middle), {row});
      if (figures && figures->front().goodput_gbps >= kAsMuch * problem_.rows[row].rtl.goodput_gbps)
        high = middle;
      else
        low = middle + 1;
    }
    return high;
  }

  /// Searches for a numeric key's value in that way, and adds it as candidates rounded to one, two
  /// and three digits.
  void add_numbers(Candidates& candidates, const SwitchKeys& keys, const char* key, std::size_t row,
                   std::int64_t low, std::int64_t high) const {
    const auto keys_at = [&](std::int64_t step) {
      return with(keys, {{key, rounded(number_at(step), 3)}});
    };
    const double found = number_at(lowest_step_that_keeps_up(row, low, high, keys_at));
    for (const int digits : {1, 2, 3})
      candidates.push_back(with(keys, {{key, rounded(found, digits)}}));
  }

  SwitchKeys fit_latency(SwitchKeys keys) const {
    keys.erase(kForwardingKey);
    for (const char* stage : kStageKeys) keys.erase(stage);
    const char* other =
        problem_.given(kForwardingKey) == "cut_through" ? "store_and_forward" : "cut_through";
    return best_of(
        {with_stages_fitted(keys), with_stages_fitted(with(keys, {{kForwardingKey, other}}))},
        idle_);
  }

  SwitchKeys with_stages_fitted(SwitchKeys keys) const {
    const auto errors = deviations(keys, idle_);
    if (!errors) return keys;
    double excess_ns = 0;
    for (const Deviation& one : *errors)
      excess_ns += one.error / static_cast<double>(errors->size());
    std::int64_t excess_cycles = std::llround(
        excess_ns * static_cast<double>(parse_frequency(value_of(keys, kClockKey))) / 1e9);
    for (const char* stage : kStageKeys) {
      const std::int64_t cycles = parse_integer(problem_.given(stage));
      const std::int64_t removed = std::min(cycles, excess_cycles);
      if (removed != 0) keys[stage] = fmt::to_string(cycles - removed);
      excess_cycles -= removed;
    }
    return keys;
  }

  /// Fits the datapath's width with all other limits removed, and then the packet rate.
  SwitchKeys fit_datapath(const SwitchKeys& keys) const {
    if (agrees(keys, pairs_)) return keys;
    SwitchKeys open = with(keys, {{kPacketRateKey, "unlimited"}});
    if (value_of(keys, kArchitectureKey) != "shared_buffer") open[kSpeedupKey] = "1024";

    const auto at_width = [&](std::int64_t bytes) {
      return with(open, {{kWidthKey, bytes_text(bytes)}});
    };
    Candidates widths{open};
    Candidates odd_widths;
    for (const std::size_t row : pairs_) {
      const std::int64_t bytes = lowest_step_that_keeps_up(row, 1, kWidestBytes, at_width);
      widths.push_back(at_width(power_of_two_from(static_cast<double>(bytes))));
      odd_widths.push_back(at_width(bytes));
    }
    widths.insert(widths.end(), odd_widths.begin(), odd_widths.end());

    // A limit on the packet rate may explain the smallest packets. Only the largest packets then
    // show the width.
    Candidates candidates;
    const SwitchKeys for_all_sizes = best_of(widths, pairs_);
    const SwitchKeys for_largest = best_of(widths, rows_of_largest(pairs_));
    for (const SwitchKeys& wide : {for_all_sizes, for_largest}) candidates.push_back(wide);
    for (const SwitchKeys& wide : {for_largest, with(for_largest, {{kPipelinePortsKey, "1"}})})
      add_numbers(candidates, wide, kPacketRateKey, row_with_highest_packet_rate(), 0,
                  kStepOfAThousand);
    return best_of(candidates, pairs_);
  }

  RowNumbers rows_of_largest(const RowNumbers& rows) const {
    Bytes largest = 0;
    for (const std::size_t row : rows)
      largest = std::max(largest, problem_.rows[row].traffic.payload_bytes);
    RowNumbers chosen;
    std::copy_if(rows.begin(), rows.end(), std::back_inserter(chosen), [&](std::size_t row) {
      return problem_.rows[row].traffic.payload_bytes == largest;
    });
    return chosen;
  }

  /// Among the rows of pairs, the row that offers the most packets per second.
  std::size_t row_with_highest_packet_rate() const {
    const auto packet_rate = [&](std::size_t number) {
      const ComparedRow& row = problem_.rows[number];
      return row.offered_gbps.value_or(0) / static_cast<double>(row.traffic.payload_bytes);
    };
    return *std::max_element(pairs_.begin(), pairs_.end(), [&](std::size_t a, std::size_t b) {
      return packet_rate(a) < packet_rate(b);
    });
  }

  double port_bytes_per_cycle() const { return ratio(problem_.port_rate, 8 * problem_.rtl_clock); }

  /// The likely widths of a crossbar: the datapath's width, and the smallest power of two that
  /// keeps up with a port.
  std::vector<std::int64_t> likely_crossbar_widths(const SwitchKeys& keys) const {
    std::vector<std::int64_t> widths{power_of_two_from(port_bytes_per_cycle())};
    if (const std::string width = value_of(keys, kWidthKey); width != "unlimited")
      widths.insert(widths.begin(), std::int64_t{parse_size(width)});
    return widths;
  }

  /// Fits the architecture, which decides where packets wait, and the speed of any crossbar.
  SwitchKeys fit_queueing(SwitchKeys keys) const {
    keys.erase(kSpeedupKey);
    if (agrees(keys, loaded_)) return keys;
    const RowNumbers largest = rows_of_largest(rows_of({Pattern::kUniform}));
    const std::size_t overloaded =
        *std::max_element(largest.begin(), largest.end(), [&](std::size_t a, std::size_t b) {
          return problem_.rows[a].traffic.load < problem_.rows[b].traffic.load;
        });
    Candidates candidates{keys, with(keys, {{kArchitectureKey, "shared_buffer"}})};
    for (const char* architecture : {"input_voq", "input_fifo"}) {
      const SwitchKeys crossed = with(keys, {{kArchitectureKey, architecture}});
      candidates.push_back(crossed);
      for (const std::int64_t bytes : likely_crossbar_widths(keys)) {
        const double speedup = static_cast<double>(bytes) / port_bytes_per_cycle();
        candidates.push_back(with(
            crossed, {{kCrossbarCellKey, bytes_text(bytes)}, {kSpeedupKey, rounded(speedup, 4)}}));
      }
      add_numbers(candidates, crossed, kSpeedupKey, overloaded, kStepOfATenth, kStepOfTen);
    }
    // A crossbar that is too slow for a pair would explain an overload for the wrong reason.
    if (agrees(keys, pairs_)) {
      const auto spoils_pairs = [&](const SwitchKeys& other) { return !agrees(other, pairs_); };
      candidates.erase(std::remove_if(candidates.begin(), candidates.end(), spoils_pairs),
                       candidates.end());
    }
    return best_of(candidates, loaded_);
  }

  SwitchKeys without_unneeded_keys(SwitchKeys keys) const {
    const std::vector<std::vector<const char*>> groups{
        {kArchitectureKey, kSpeedupKey, kCrossbarCellKey},
        {kPacketRateKey, kPipelinePortsKey},
        {kArchitectureKey},
        {kSpeedupKey},
        {kCrossbarCellKey},
        {kWidthKey}};
    for (const auto& group : groups) {
      SwitchKeys fewer = keys;
      for (const char* key : group) fewer.erase(key);
      keys = best_of({fewer, keys}, all_);
    }
    return keys;
  }

  const FitProblem& problem_;
  double cycle_ns_;
  RowNumbers idle_;
  RowNumbers pairs_;
  RowNumbers loaded_;
  RowNumbers all_;
};

}  // namespace

SwitchKeys fit_model(const FitProblem& problem) { return ModelFitter(problem).fit(); }

}  // namespace weft
