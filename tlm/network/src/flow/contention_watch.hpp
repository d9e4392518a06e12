#pragma once

#include <weft/fabric/contention.hpp>

#include "flow_engine.hpp"

namespace weft {

/// Tracks how much traffic each switch is offered beyond the rates of its outputs, and keeps the
/// worst periods. `weft zoom` can replay those in packets.
class ContentionWatch {
 public:
  /// The engine must outlive this object.
  explicit ContentionWatch(const FlowEngine& engine)
      : engine_(engine), switches_(engine.plan.topology.switch_count()) {}

  /// Must be called whenever the rates have changed.
  void look(Picoseconds now);
  /// Returns the contention from the start of the run until `now`.
  Contention until(Picoseconds now) const;

 private:
  using Id = FabricResources::Id;

  /// What a link or a trunk adds to the totals of its first switch, in bytes per picosecond.
  struct Output {
    NodeId node = 0;
    double carried = 0;
    double excess = 0;
  };

  /// A period for which a switch is overloaded without a break.
  struct Episode {
    ContendedMoment moment;
    double peak_excess = 0;
    double queued_bytes = 0;  ///< up to `moment.end_ps`
  };

  /// The state of one switch. Its rates are in bytes per picosecond.
  struct Watched {
    double carried = 0;
    double excess = 0;  ///< summed over all of the switch's outputs
    std::int64_t overloaded_outputs = 0;
    double queueing = 0;  ///< the part of `excess` that the switch's inputs could bring
    /// The most overloaded of the outputs that have changed at this instant.
    PortId fullest_port = 0;
    double fullest_overload = 0;
    bool has_changed = false;
    std::optional<Episode> episode{};
    Contention::OfSwitch record{};
  };

  Watched& watched(NodeId node) { return switches_[node - engine_.plan.topology.host_count()]; }
  Watched& note_change(NodeId node, Picoseconds now);
  void look_at(Id id, Picoseconds now);
  double offered_to(Id id) const;
  double arriving_rate(FairShares::ClaimId claim, Id id) const;
  bool blocks_others(Id id) const;
  double spare_input_of(NodeId node, double carried) const;
  bool would_drop(Id id) const;
  bool has_only_short_messages(Id id) const;
  void follow(NodeId node, Picoseconds now);
  static void extend(Episode& episode, double excess, Picoseconds now);
  static void record(const Episode& episode, Contention::OfSwitch& of_switch,
                     std::vector<ContendedMoment>& moments);

  const FlowEngine& engine_;
  std::vector<Output> outputs_;  ///< by resource
  std::vector<Watched> switches_;
  std::vector<NodeId> changed_;
  Contention so_far_;  ///< Its `switches` stay empty until `until` fills a copy.
  ContendedMoment busiest_;
  double max_carried_ = 0;
  bool is_busiest_now_ = false;
};

}  // namespace weft
