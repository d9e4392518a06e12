#pragma once

#include <functional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <weft/fabric/partition_map.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Collects the starts and ends of flows from all partitions. At each barrier, it passes them on in
/// the order, and with the flow numbers, that they would have had in one partition. If all hosts
/// are in one partition, it passes them on at once.
class FlowLog final : private MailReader {
 public:
  /// `on_flow` is called for each flow as it starts, and again as it finishes.
  FlowLog(Partitions& partitions, const PartitionMap& partition_map, HostId gpus_per_server,
          std::function<void(const Flow&)> on_flow);

  /// Records that a flow has started or finished. `feed_order` is given for a flow that the traffic
  /// driver has posted.
  void note(PartitionId partition, const Flow& flow, std::uint64_t feed_order = 0);

  /// Forgets a flow that will never finish. Its start must have been passed on.
  void forget(const Flow& flow) { numbers_.erase(local_name(flow)); }

  /// Gives unfinished flows their numbers in the whole run, and sorts them by number.
  void renumber(std::vector<Flow>& unfinished) const;

 private:
  /// An entry's position in the order. Within one instant and phase, `rank` is the traffic driver's
  /// order of posting, or otherwise the number of the server. Entries that still tie come from one
  /// partition, and keep its order.
  struct Place {
    Picoseconds time_ps;
    EventPhase phase;
    std::uint64_t rank;

    bool operator<(const Place& other) const {
      return std::tie(time_ps, phase, rank) < std::tie(other.time_ps, other.phase, other.rank);
    }
  };

  void read(Mailbox& mail) override;
  void pass_on_gathered();
  std::uint64_t local_name(const Flow& flow) const {
    return flow.id * kMaxPartitions + partition_map_.of(flow.message.source);
  }

  Partitions& partitions_;
  const PartitionMap& partition_map_;
  HostId gpus_per_server_;
  std::function<void(const Flow&)> on_flow_;
  std::vector<Flow> gathered_;
  std::vector<std::pair<Place, std::size_t>> order_;   ///< with indices into `gathered_`
  std::unordered_map<std::uint64_t, FlowId> numbers_;  ///< of unfinished flows, by local name
  FlowId next_number_ = 0;
};

}  // namespace weft
