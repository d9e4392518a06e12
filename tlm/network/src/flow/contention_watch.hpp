#pragma once

#include <weft/fabric/contention.hpp>

#include "flow_engine.hpp"

namespace weft {

/// Follows what each switch is offered beyond its outputs' rates, whenever the rates change.
class ContentionWatch {
 public:
  /// The engine must outlive it, and tell it of each change.
  explicit ContentionWatch(const FlowEngine& engine)
      : engine_(engine), switches_(engine.plan.topology.switch_count()) {}

  void look(Picoseconds now);
  Contention until(Picoseconds now) const;

 private:
  using Id = FabricResources::Id;

  /// What a link or a trunk adds to its first switch, in bytes a picosecond.
  struct Output {
    NodeId node = 0;
    double carried = 0;
    double excess = 0;
  };

  struct Episode {
    ContendedMoment moment;
    double peak_excess = 0;
    double queued_bytes = 0;  ///< by `moment.end_ps`
  };

  struct Watched {
    double carried = 0;
    double excess = 0;  ///< of all its outputs
    std::int64_t overloaded_outputs = 0;
    double queueing = 0;  ///< of that, what its inputs could bring
    /// Of the outputs that have changed at this instant.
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
  Contention so_far_;  ///< without its switches
  ContendedMoment busiest_;
  double most_carried_ = 0;
  bool is_busiest_now_ = false;
};

}  // namespace weft
