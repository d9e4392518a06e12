#pragma once

#include <deque>

#include "attachment.hpp"
#include "frame_unit.hpp"

namespace weft {

/// The base of the attachments for designs that take whole frames: in a link, as a switch, or as an
/// adapter.
class FrameAttachment : public Attachment {
 public:
  void follow_traffic(const std::function<bool()>& is_done) final;
  void finish(const Result& result) final;
  std::vector<Unit> units() const final;
  std::string describe_work() const override;
  void report(Result& result) const override;

 protected:
  /// Throws ValueError or InputError if the fabric's packets cannot be encoded as real frames.
  FrameAttachment(const RtlTable& table, const FabricPlan& plan);

  /// Adds an instance. `ends` gives the link of each of its ports, by the end that is nearer to the
  /// instance.
  FrameUnit& add_unit(const std::vector<PortRef>& ends, std::string place, std::string device);
  /// Adds the instance that stands for a switch or a host.
  FrameUnit& add_unit(NodeId node);

  const RtlTable& table_;
  const FabricPlan& plan_;

 private:
  std::deque<FrameUnit> units_;
};

/// Adds `amount` to a metric. Several tables may add to the same metric.
void add_to_metric(Metrics& metrics, const Metric& metric, std::int64_t amount);

}  // namespace weft
