#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// The traffic of one row of a comparison.
struct TrafficCase {
  enum class Pattern : std::uint8_t {
    kIdle,      ///< one packet at a time
    kOnePair,   ///< two hosts send to each other
    kAllPairs,  ///< all hosts send, in pairs, so that no two use the same output
    kUniform,   ///< to random hosts, at random times
    kScenario,  ///< the scenario's own
  };

  const char* pattern_name() const;
  /// "uniform traffic of 64 B at 80% load".
  std::string description() const;

  Pattern pattern = Pattern::kScenario;
  Bytes payload_bytes = 0;
  /// The share of a host's line rate that the packets and their acknowledgements need.
  double load = 0;
};

/// What one run measured.
struct RunFigures {
  double goodput_gbps = 0;
  /// These two are infinite if no packet that was sent after the warm-up arrived before the stop.
  double mean_latency_ns = 0;
  double p99_latency_ns = 0;
  std::int64_t drops = 0;
  std::int64_t marks = 0;
};

/// How far a model's figure is from the RTL's.
struct Deviation {
  enum class Measure : std::uint8_t { kIdleLatency, kThroughput, kLatency };

  static constexpr double kThroughputTolerance = 0.02;
  static constexpr double kLatencyTolerance = 0.05;

  bool is_within_tolerance() const;

  Measure measure;
  /// The model's figure minus the RTL's. It is in nanoseconds for idle latency, and otherwise a
  /// share of the RTL's figure.
  double error;
  double tolerance;
};

/// The same traffic through the RTL and through the model.
struct ComparedRow {
  /// A deviation for each figure that is judged. The tolerance of idle latency is `cycle_ns`.
  std::vector<Deviation> deviations_of(const RunFigures& figures, double cycle_ns) const;
  /// True if the RTL delivers less than it is offered. Its latency then depends only on the size of
  /// its buffers and the length of the run, so latency is not judged.
  bool is_saturated() const;

  TrafficCase traffic;
  std::optional<double> offered_gbps{};  ///< the payload rate; set only under a test load
  RunFigures rtl{};
  RunFigures model{};
  std::optional<RunFigures> fitted{};
};

}  // namespace weft
