#pragma once

#include <optional>
#include <vector>

#include <weft/tester/switch_bench.hpp>

namespace weft {

/// Runs the test procedures of RFC 2544 and RFC 2889 on one bench, with one pattern of ports.
class SwitchBenchmarks {
 public:
  struct Throughput {
    double load = 0;         ///< the maximum load that was sustained, as a share of the line rate
    double failed_load = 1;  ///< the minimum load that failed, or 1 if none failed
  };

  struct Latency {
    double mean_ps = 0;
    Picoseconds p999_ps = 0;
    Picoseconds max_ps = 0;
    std::int64_t lost_frames = 0;
  };

  struct Burst {
    std::int64_t frames = 0;      ///< sent by each sending port
    bool is_lower_bound = false;  ///< true if even the longest burst that was tried was absorbed
  };

  /// The bench must outlive this object.
  SwitchBenchmarks(SwitchBench& bench, PortPattern pattern);

  /// Finds the maximum sustained load, to within 0.05% of its value. The load is 0 if the switch
  /// cannot sustain a ten-thousandth of the line rate.
  Throughput throughput(const FrameMix& mix);
  /// Measures the latency at a load. Returns nothing if no frame arrives.
  std::optional<Latency> latency(const FrameMix& mix, double load);
  /// These find the longest burst at line rate that the switch absorbs: from all ports, or from two
  /// ports into one. The second test needs three ports of the same rate.
  Burst back_to_back_burst(const FrameMix& mix) { return burst(mix, pattern_, senders_); }
  Burst two_into_one_burst(const FrameMix& mix) { return burst(mix, PortPattern::kTwoIntoOne, 2); }

  /// Finds the smallest frame size in the range at which every port keeps its line rate.
  std::optional<Bytes> smallest_line_rate_frame(Bytes min_bytes, Bytes max_bytes);
  /// Returns sizes above `smallest_bytes` that miss the line rate again. This can happen just past
  /// a whole number of cells or of datapath beats, so those two sizes are tried.
  std::vector<Bytes> frames_short_again(Bytes smallest_bytes, Bytes max_bytes);

 private:
  bool sustains(const FrameMix& mix, double load, std::int64_t frames);
  bool keeps_line_rate(Bytes frame_bytes);
  Burst burst(const FrameMix& mix, PortPattern pattern, std::int64_t senders);

  SwitchBench& bench_;
  PortPattern pattern_;
  std::int64_t senders_ = 0;
  Bytes shaper_burst_bytes_ = 0;  ///< the largest burst of any shaper
};

}  // namespace weft
