#pragma once

#include <functional>
#include <map>

#include <weft/harness/testbench.hpp>
#include <weft/journeys/journey.hpp>
#include <weft/journeys/port_log.hpp>

namespace weft {

class ConnectionBook;
class PacketTracker;

/// Records the packets of chosen flows, stage by stage, and what held them up. It changes no
/// result.
class JourneyRecorder {
 public:
  /// About 2 GB.
  static constexpr std::size_t kMaxJourneys = 4'000'000;

  /// Made during elaboration, for a bench that has one partition, and kept until its last event.
  /// Without `follows` it watches only the adapters, for `delivered_bytes`.
  ///
  /// With `keeps`, a flow has journeys only for the packets with such numbers. It has all its
  /// samples and round trips, which then count towards kMaxJourneys, and nothing of what held it
  /// up.
  explicit JourneyRecorder(Testbench& bench, const std::function<bool(const Flow&)>& follows = {},
                           const std::function<bool(std::int64_t)>& keeps = {});
  ~JourneyRecorder();

  /// Must come once the run has ended, before anything is read.
  void finish(Picoseconds end_ps);

  /// It has kMaxJourneys, and records no more.
  bool is_full() const;
  const std::map<FlowId, FollowedFlow>& flows() const;
  const PortLog& log_of(PortRef port) const;
  /// Of any unfinished flow: what its receiver has accepted, or if it is unreliable, what was sent.
  Bytes delivered_bytes(const Flow& flow) const;

 private:
  std::unique_ptr<ConnectionBook> connections_;
  std::unique_ptr<PacketTracker> tracker_;
};

}  // namespace weft
