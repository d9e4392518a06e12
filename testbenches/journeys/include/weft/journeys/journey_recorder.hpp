#pragma once

#include <functional>
#include <map>

#include <weft/harness/testbench.hpp>
#include <weft/journeys/journey.hpp>
#include <weft/journeys/port_log.hpp>

namespace weft {

class ConnectionTracker;
class PacketTracker;

/// Records the packets of chosen flows, stage by stage, and what delayed them. Recording changes no
/// result.
class JourneyRecorder {
 public:
  /// The maximum number of journeys, which take about 2 GB.
  static constexpr std::size_t kMaxJourneys = 4'000'000;

  /// Make the recorder during elaboration, and keep it until the last event. The bench must have
  /// one partition. `follows` chooses the flows. Without it, only the adapters are watched, which
  /// is enough for `delivered_bytes`.
  ///
  /// If `keeps` is given, it chooses by number the packets that get journeys, and what delayed them
  /// is not recorded. All samples and round trips are still kept, and count towards kMaxJourneys.
  explicit JourneyRecorder(Testbench& bench, const std::function<bool(const Flow&)>& follows = {},
                           const std::function<bool(std::int64_t)>& keeps = {});
  ~JourneyRecorder();

  /// Call it when the run has ended, before reading anything.
  void finish(Picoseconds end_ps);

  /// True if the recorder has reached kMaxJourneys, and has stopped recording.
  bool is_full() const;
  const std::map<FlowId, FollowedFlow>& flows() const;
  const PortLog& log_of(PortRef port) const;
  /// Returns the bytes of an unfinished flow that its receiver has accepted. For an unreliable
  /// flow, returns the bytes that were sent.
  Bytes delivered_bytes(const Flow& flow) const;

 private:
  std::unique_ptr<ConnectionTracker> connections_;
  std::unique_ptr<PacketTracker> tracker_;
};

}  // namespace weft
