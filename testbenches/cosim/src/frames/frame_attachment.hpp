#pragma once

#include <deque>

#include "attachment.hpp"
#include "frame_unit.hpp"

namespace weft {

/// What the places of designs that take whole frames have in common.
class FrameAttachment : public Attachment {
 public:
  void follow_traffic(const std::function<bool()>& is_done) final;
  void finish(const Result& result) final;
  std::vector<Unit> units() const final;
  std::string describe_work() const override;
  void report(Result& result) const override;

 protected:
  /// Throws ValueError or InputError if the fabric's packets are not real frames.
  FrameAttachment(const RtlTable& table, const FabricPlan& plan);

  /// Adds an instance whose ports have these links, each named by the end that is nearer to it.
  FrameUnit& add_unit(const std::vector<PortRef>& ends, std::string place, std::string device);
  /// Adds the instance that stands for a switch or a host.
  FrameUnit& add_unit(NodeId node);

  const RtlTable& table_;
  const FabricPlan& plan_;

 private:
  std::deque<FrameUnit> units_;
};

/// From a pause's arrival until a port at which the design does PFC starts no more frames on its
/// link, at the most.
Picoseconds design_pause_response_ps(const FrameUnit& unit, const Framing& framing,
                                     BitsPerSecond rate);

/// Gives a node of a plan a model of its own, which is the table's design.
void plan_rtl_node(const RtlTable& table, NodeId node, FabricPlan& plan);

/// Adds to a metric, which several tables may have.
void add_to_metric(Metrics& metrics, const Metric& metric, std::int64_t amount);

}  // namespace weft
