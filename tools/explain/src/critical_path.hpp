#pragma once

#include <map>
#include <memory>

#include <weft/explain/leg.hpp>
#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Finds the chain of messages that decided when a job ended.
///
/// A job acts only in response to an event of a message, either at once or after a delay of its
/// own. So this class needs no knowledge of the job's algorithm. That message is the cause of every
/// message that the job then posts. There are two exceptions: a message that waits for an earlier
/// message on its queue pair, and one that waits for another member of its reduction tree.
class CriticalPath {
 public:
  struct Link;
  /// The last link of a chain. A chain is freed once nothing that it has caused refers to it.
  using Cause = std::shared_ptr<Link>;

  explicit CriticalPath(const Servers& servers) : servers_(servers) {}

  /// The cause of whatever the job does now.
  const Cause& cause() const { return cause_; }
  void resume(Cause cause) { cause_ = std::move(cause); }

  void on_flow_started(const Flow& flow, const FabricPlan& plan);
  /// Records a message that goes by NVLink. Any other message is recorded when its flow starts.
  void on_post(const Message& message, Picoseconds now);
  void on_milestone(const Message& message, Milestone milestone, Picoseconds now);
  void on_end(Picoseconds now);

  /// Unset unless the job has ended.
  std::optional<Picoseconds> end_ps() const { return end_ps_; }
  /// The legs of the critical path, from the first to the last.
  std::vector<Leg> legs() const;

 private:
  /// A tree, and the sequence number of an operation among each member's operations on that tree.
  using OperationKey = std::pair<TreeId, std::int64_t>;
  struct TreeOperation {
    Cause last_sent;
    std::int64_t open_operands = 0;
  };

  struct Posted {
    Cause cause;
    Leg leg;
    std::uint8_t awaited;  ///< a bit for each Milestone
    // These are used only for a flow.
    std::uint64_t queue_pair = 0;
    Picoseconds latency_ps = 0;  ///< the best time, less the time to send the bytes
    // These are used only for an operand of a reduction tree.
    std::int64_t operation = 0;
    Picoseconds sent_ps = kNever;
  };
  using Key =
      std::tuple<HostId, HostId, std::uint64_t, std::uint32_t, Bytes, NvlinkLeg, Picoseconds>;

  static Key key_of(const Message& message);
  Cause link_flow(const Posted& posted, const Leg& leg);
  void follow_tree(TreeId tree, Posted& posted, Milestone milestone, Picoseconds now);

  Servers servers_;
  Cause cause_;
  std::multimap<Key, Posted> posted_;
  std::map<std::pair<std::uint64_t, Milestone>, Cause> latest_;  ///< by queue pair
  std::map<std::pair<TreeId, HostId>, std::int64_t> operations_posted_;
  std::map<OperationKey, TreeOperation> operations_;
  Cause last_cause_;
  std::optional<Picoseconds> end_ps_;
};

}  // namespace weft
