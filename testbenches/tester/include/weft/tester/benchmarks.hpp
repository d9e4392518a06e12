#pragma once

#include <optional>
#include <vector>

#include <weft/tester/switch_bench.hpp>

namespace weft {

/// The procedures of RFC 2544 and RFC 2889, on one bench and pattern.
class SwitchBenchmarks {
 public:
  struct Throughput {
    double load = 0;         ///< the greatest that is sustained, as a share of the line rate
    double failed_load = 1;  ///< the least that was not, if any was
  };

  struct Latency {
    double mean_ps = 0;
    Picoseconds p999_ps = 0;
    Picoseconds max_ps = 0;
    std::int64_t lost_frames = 0;
  };

  struct Burst {
    std::int64_t frames = 0;      ///< from each port that sends
    bool is_lower_bound = false;  ///< the longest that was tried
  };

  /// The bench must outlive it.
  SwitchBenchmarks(SwitchBench& bench, PortPattern pattern);

  /// To within 0.05% of itself. It is 0 if a ten-thousandth of the line rate is too much.
  Throughput throughput(const FrameMix& mix);
  /// Nothing if no frame arrives.
  std::optional<Latency> latency(const FrameMix& mix, double load);
  /// Frames at line rate, from all ports or from two into one. The latter needs three of one rate.
  Burst back_to_back_burst(const FrameMix& mix) { return burst(mix, pattern_, senders_); }
  Burst two_into_one_burst(const FrameMix& mix) { return burst(mix, PortPattern::kTwoIntoOne, 2); }

  /// The least size in the range at which every port keeps its line rate.
  std::optional<Bytes> smallest_line_rate_frame(Bytes least_bytes, Bytes most_bytes);
  /// Just past a whole number of cells or datapath beats, a larger frame may fall short again.
  std::vector<Bytes> frames_short_again(Bytes smallest_bytes, Bytes most_bytes);

 private:
  bool sustains(const FrameMix& mix, double load, std::int64_t frames);
  bool keeps_line_rate(Bytes frame_bytes);
  Burst burst(const FrameMix& mix, PortPattern pattern, std::int64_t senders);

  SwitchBench& bench_;
  PortPattern pattern_;
  std::int64_t senders_ = 0;
  Bytes shaper_burst_bytes_ = 0;  ///< the largest
};

}  // namespace weft
