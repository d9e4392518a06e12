#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// Which ports send to which. A port sends only to ports of its own rate.
enum class PortPattern : std::uint8_t {
  kPairs,       ///< each port sends to the port half way round the switch
  kMesh,        ///< each port sends to all the others in turn, as in RFC 2889
  kTwoIntoOne,  ///< only the first and the middle port send, both to the last port
};

/// The sizes of frames, with headers and checksums. A port sends them in this order, again and
/// again.
using FrameMix = std::vector<Bytes>;

inline double mean_bytes_of(const FrameMix& mix) {
  return ratio(std::accumulate(mix.begin(), mix.end(), Bytes{0}),
               static_cast<std::int64_t>(mix.size()));
}

/// What a tester's ports send in one trial, each at a constant rate.
struct TestStream {
  FrameMix mix;
  PortPattern pattern = PortPattern::kPairs;
  double load = 1;  ///< as a share of each port's rate
  /// The frames that each of the fastest ports sends. Slower ports send for the same time.
  std::int64_t frames = 0;
  /// If true, each port starts at a random time and place in the mix, and every latency is kept. If
  /// false, the ports keep in step, and a trial that fails ends early.
  bool times_frames = false;
};

/// The result of one trial.
struct StreamResult {
  std::int64_t lost_frames = 0;
  /// How many frames a port had sent when a frame was first lost, or first held back by flow
  /// control. Unset if neither happened.
  std::optional<std::int64_t> absorbed_frames{};
  /// True if latency grew during the trial, so that a longer trial would have filled a queue.
  bool builds_backlog = false;
  std::vector<Picoseconds> latencies_ps{};

  bool is_sustained() const { return !absorbed_frames && !builds_backlog; }
};

}  // namespace weft
