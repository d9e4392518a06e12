#include "site_terms.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/fabric/topology.hpp>

namespace weft {
namespace {

struct TimeBounds {
  const char* key;
  double min_us;
  double max_us;
  double scale_us;
  bool is_limit = false;
};

struct RateBounds {
  const char* key;
  double max_factor;  ///< the maximum rate, as a multiple of the scenario's value
};

const std::vector<TimeBounds> kNcclTimes{{"nccl.launch", 1, 200, 1},
                                         {"nccl.peer", 0, 10, 0.2},
                                         {"nccl.proxy_post", 0.1, 10, 0.3},
                                         {"nccl.nvls_barrier", 0, 200, 2},
                                         {"nccl.ll.nvlink_hop", 0, 10, 0.3},
                                         {"nccl.ll.network_hop", 0, 50, 1},
                                         {"nccl.ll128.nvlink_hop", 0, 20, 0.5},
                                         {"nccl.ll128.network_hop", 0, 100, 2},
                                         {"nccl.simple.nvlink_hop", 0, 50, 1},
                                         {"nccl.simple.nvlink_fence", 0, 50, 1},
                                         {"nccl.simple.network_hop", 0, 200, 3},
                                         {"nccl.simple.network_fence", 0, 100, 2}};
constexpr TimeBounds kIssueBounds{"nccl.issue", 0.5, 50, 0.5, true};

/// NVLink's payload rate is about four fifths of its nominal rate. No site exceeds the nominal
/// rate, hence the factor of 1.25.
const std::vector<RateBounds> kNcclRates{{"nccl.ll.channel_rate", 4},
                                         {"nccl.ll128.channel_rate", 3},
                                         {"nccl.simple.channel_rate", 3},
                                         {"server.nvlink.rate", 1.25},
                                         {"server.nvlink.reduction_rate", 1.25}};
constexpr double kMinRateFactor = 0.2;

const std::vector<TimeBounds> kAdapterTimes{{"hca.post_interval", 0, 5, 0.05},
                                            {"hca.send_latency", 0, 10, 0.1},
                                            {"hca.receive_latency", 0, 10, 0.1},
                                            {"hca.pcie.read_latency", 0, 10, 0.1},
                                            {"hca.gpu.read_latency", 0, 10, 0.1}};

double us_per_megabit(BitsPerSecond rate) { return 1000 / ratio(rate, kGbps); }

/// The terms that one test's scenario has.
class TermList {
 public:
  TermList(const LoggedTest& test, std::vector<SiteTerm>& terms) : terms_(terms) {
    for (const Settings::Resolved& entry : test.scenario.settings.resolved())
      texts_[entry.key] = entry.text;
  }

  /// Empty if the key has no effect.
  std::string text_of(const std::string& key) const {
    return texts_.count(key) != 0 ? texts_.at(key) : "";
  }

  void add_time(const TimeBounds& bounds) {
    if (text_of(bounds.key).empty()) return;
    const double start_us = in_ns(parse_duration(text_of(bounds.key))) / 1000;
    add({bounds.key,
         {start_us, std::min(bounds.min_us, start_us), std::max(bounds.max_us, start_us),
          bounds.scale_us, bounds.is_limit}});
  }

  void add_rate(const RateBounds& bounds, BitsPerSecond rate) {
    const double start = us_per_megabit(rate);
    add({bounds.key, {start, start / bounds.max_factor, start / kMinRateFactor, 0, true}, true});
  }

  void add(const SiteTerm& term) {
    const auto is_same = [&](const SiteTerm& other) { return other.key == term.key; };
    if (std::none_of(terms_.begin(), terms_.end(), is_same)) terms_.push_back(term);
  }

 private:
  std::vector<SiteTerm>& terms_;
  KeyValues texts_;
};

void add_nccl_terms(const LoggedTest& test, TermList& list) {
  for (const TimeBounds& bounds : kNcclTimes) list.add_time(bounds);
  if (list.text_of("nccl.gpus_per_thread") != "1") list.add_time(kIssueBounds);
  for (const RateBounds& bounds : kNcclRates) {
    const std::string text = list.text_of(bounds.key);
    if (text.empty() || text == "none") continue;
    list.add_rate(bounds, text == "auto"
                              ? Topology::from(test.scenario.settings).servers.nvlink_rate
                              : parse_rate(text));
  }
}

/// The rate to memory is unlimited by default, so that term takes its scale from the highest rate
/// in the log.
void add_adapter_terms(const LoggedTest& test, TermList& list) {
  for (const TimeBounds& bounds : kAdapterTimes) list.add_time(bounds);
  if (test.pattern != "bandwidth") return;
  const double ways = test.value_of("bidirectional") == "true" ? 2 : 1;
  double us_per_byte = 1;
  for (const auto& [bytes, time_us] : test.sweep.rows)
    us_per_byte = std::min(us_per_byte, ways * time_us / static_cast<double>(bytes));

  if (const std::string text = list.text_of("hca.gpu.rate"); !text.empty()) {
    const double start = text == "unlimited" ? 0 : us_per_megabit(parse_rate(text));
    const double reached = us_per_byte * 1e6 / 8;
    list.add({"hca.gpu.rate", {start, 0, std::max(start, 2 * reached), reached, true}, true});
  } else if (const std::string read = list.text_of("hca.pcie.max_read_request"); !read.empty()) {
    const double reached_us = std::min(us_per_byte * static_cast<double>(parse_size(read)), 100.0);
    list.add_time({"hca.pcie.request_interval", 0, 2 * reached_us, reached_us, true});
  }
}

/// Rounds to `digits` significant digits, and writes the number without an exponent.
std::string with_digits(double value, int digits) {
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(value)));
  const double unit = std::pow(10.0, -std::min(decimals, 3));
  return fmt::format("{:.10g}", std::round(value / unit) * unit);
}

}  // namespace

std::string SiteTerm::text_of(double value) const {
  if (is_rate) return value < 1e-2 ? "100Tbps" : with_digits(1000 / value, 4) + "Gbps";
  if (value < 1e-6) return "0ns";
  return value < 1 ? with_digits(value * 1000, 3) + "ns" : with_digits(value, 3) + "us";
}

std::vector<SiteTerm> site_terms_of(const std::vector<LoggedTest>& tests) {
  std::vector<SiteTerm> terms;
  for (const LoggedTest& test : tests) {
    TermList list(test, terms);
    test.is_collective() ? add_nccl_terms(test, list) : add_adapter_terms(test, list);
  }
  return terms;
}

}  // namespace weft
