#pragma once

#include <functional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <weft/fabric/partition_map.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Gathers the starts and ends of flows from all partitions. At each barrier it tells them in the
/// order, and with the numbers, that they would have had in one partition. While the hosts are all
/// in one, it tells them at once.
class FlowLog final : private MailReader {
 public:
  /// `tell` gets each flow as it starts, and again as it finishes.
  FlowLog(Partitions& partitions, const PartitionMap& partition_map, HostId gpus_per_server,
          std::function<void(const Flow&)> tell);

  /// `feed_order` is given for a flow that the traffic driver has posted.
  void note(PartitionId partition, const Flow& flow, std::uint64_t feed_order = 0);

  /// For a flow that will never finish. It must have been told of.
  void forget(const Flow& flow) { numbers_.erase(local_name(flow)); }

  /// Gives flows that are unfinished their numbers in the whole run, and sorts them by those.
  void renumber(std::vector<Flow>& unfinished) const;

 private:
  /// Within an instant's phase, the driver posts in its own order, and all else goes server by
  /// server. What is still equal comes from one partition, whose order stands.
  struct Place {
    Picoseconds time_ps;
    EventPhase phase;
    std::uint64_t rank;

    bool operator<(const Place& other) const {
      return std::tie(time_ps, phase, rank) < std::tie(other.time_ps, other.phase, other.rank);
    }
  };

  void read(Mailbox& mail) override;
  void tell_gathered();
  std::uint64_t local_name(const Flow& flow) const {
    return flow.id * kMaxPartitions + partition_map_.of(flow.message.source);
  }

  Partitions& partitions_;
  const PartitionMap& partition_map_;
  HostId gpus_per_server_;
  std::function<void(const Flow&)> tell_;
  std::vector<Flow> gathered_;
  std::vector<std::pair<Place, std::size_t>> order_;   ///< of those, by their indices
  std::unordered_map<std::uint64_t, FlowId> numbers_;  ///< of the unfinished flows
  FlowId next_number_ = 0;
};

}  // namespace weft
