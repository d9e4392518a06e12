#pragma once

#include <map>
#include <memory>

#include <weft/explain/leg.hpp>
#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// The chain of messages that decided when a job ended. Whatever the job does, it does because it
/// has heard of a message, at once or after a wait of its own, so this needs to know nothing of its
/// algorithm. That message is the cause of all that the job then posts, unless that has to wait for
/// an earlier one on its queue pair, or for another member of its tree.
class CriticalPath {
 public:
  struct Link;
  /// A chain lives only as long as something that it has caused.
  using Cause = std::shared_ptr<Link>;

  explicit CriticalPath(const Servers& servers) : servers_(servers) {}

  /// That of whatever the job does now.
  const Cause& cause() const { return cause_; }
  void resume(Cause cause) { cause_ = std::move(cause); }

  void on_flow_started(const Flow& flow, const FabricPlan& plan);
  /// Only one that goes by NVLink counts, since any other becomes a flow.
  void on_post(const Message& message, Picoseconds now);
  void on_news(const Message& message, Milestone milestone, Picoseconds now);
  void on_end(Picoseconds now);

  /// Unset unless the job has ended.
  std::optional<Picoseconds> end_ps() const { return end_ps_; }
  /// In order.
  std::vector<Leg> legs() const;

 private:
  /// A tree, and a number among the operations of each member.
  using OperationKey = std::pair<TreeId, std::int64_t>;
  struct TreeOperation {
    Cause last_sent;
    std::int64_t open_operands = 0;
  };

  struct Posted {
    Cause cause;
    Leg leg;
    std::uint8_t awaited;  ///< a bit for each Milestone
    // Of a flow.
    std::uint64_t queue_pair = 0;
    Picoseconds latency_ps = 0;  ///< its best time, without that of its bytes
    // Of an operand.
    std::int64_t operation = 0;
    Picoseconds sent_ps = kNever;
  };
  using Key =
      std::tuple<HostId, HostId, std::uint64_t, std::uint32_t, Bytes, NvlinkLeg, Picoseconds>;

  static Key key_of(const Message& message);
  Cause link_flow(const Posted& posted, const Leg& leg);
  void heed_tree(TreeId tree, Posted& posted, Milestone milestone, Picoseconds now);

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
