#pragma once

#include <atomic>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/network/network.hpp>

#include "traffic_driver.hpp"

namespace weft {

/// The Runtime through which one traffic source acts. If the source couples hosts, its calls run in
/// the partition that has all the hosts. Otherwise they run in meetings, with all partitions
/// stopped.
class SourceRuntime final : public Runtime {
 public:
  /// The arguments must outlive the runtime.
  SourceRuntime(const RunPlan& plan, SourceId group, Partitions& partitions, Network& network,
                TrafficDriver& driver, FlowStatistics& statistics,
                std::function<void(const Message&)> post);

  Picoseconds now() const override { return partitions_.scheduler(0).now(); }
  void start(const Message& message) override;
  void at(Picoseconds time, std::function<void()> call) override;
  void reserve_trees(TreeRequest request) override;
  void release_trees(TreeId tree) override { network_.release_trees(tree); }
  void count_checked(Bytes checked_bytes, Bytes wrong_bytes) override;
  void note_end(SourceId group) override { statistics_.on_ended(group, now()); }
  StreamCarrier* streams() override { return network_.streams(); }

  bool couples_hosts() const { return couples_hosts_; }
  bool awaits_meeting() const { return meetings_ > 0; }
  Bytes checked_bytes() const { return checked_bytes_.load(); }
  Bytes wrong_bytes() const { return wrong_bytes_.load(); }

 private:
  const RunPlan& plan_;
  SourceId group_;
  bool couples_hosts_;
  Partitions& partitions_;
  Network& network_;
  TrafficDriver& driver_;
  FlowStatistics& statistics_;
  std::function<void(const Message&)> post_;
  std::int64_t meetings_ = 0;
  std::atomic<std::int64_t> checked_bytes_{0};
  std::atomic<std::int64_t> wrong_bytes_{0};
};

}  // namespace weft
