#pragma once

#include <deque>
#include <functional>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/network/mailed_types.hpp>
#include <weft/traffic/detail/flow_identities.hpp>

#include "flow_log.hpp"
#include "program_runner.hpp"
#include "traffic_driver.hpp"

namespace weft {

/// A planned message, on its way from the driver to its host's partition.
struct PlannedPost {
  Message message{};
  FlowIdentity identity = 0;
  std::uint64_t order = 0;
};

template <>
struct Members<PlannedPost> {
  template <class Value>
  static auto of(Value& post) {
    auto& [message, identity, order] = post;
    return std::tie(message, identity, order);
  }
};

/// A run's traffic: it joins the sources to the network, and keeps their statistics.
///
/// If a source couples hosts, they are all in partition 0 with the driver, and everything is a
/// direct call. Otherwise the driver is in the coordinator, and mails each message to its host.
class TrafficRun final : private Runtime {
 public:
  /// All that it refers to must outlive it. `on_finished` gets each flow as it completes or fails.
  TrafficRun(const RunPlan& plan, const PartitionMap& partition_map, Partitions& partitions,
             FlowStatistics& statistics, std::function<void(const Flow&)> on_finished);

  /// By partition, for the network.
  std::vector<NetworkObserver*> observers();
  /// Must come before time zero. Throws InputError.
  void attach(Network& network);

  /// The number of the traffic with this name, which is added if it is new.
  SourceId source_named(const std::string& name, Picoseconds start_ps = 0);
  Picoseconds earliest_start_ps() const {
    return partition_map_.spreads_hosts() ? partitions_.earliest_open_time() : now();
  }
  /// Posts a message from no source, at its start.
  void add(const Message& message) { driver_.add(message); }

  /// Brings the partitions' deliveries into the statistics.
  void gather();

  /// True if nothing more will be posted, unless in answer to a flow.
  bool is_exhausted() const;
  /// In the order of posting.
  std::vector<Flow> unfinished_flows() const;
  /// What the sources have checked themselves.
  Bytes checked_bytes() const { return checked_bytes_; }
  Bytes wrong_bytes() const { return wrong_bytes_; }

 private:
  /// The part that is in one partition, with its hosts.
  struct Part final : NetworkObserver {
    Part(TrafficRun& whole, PartitionId its_id);

    void post(const Message& message, FlowIdentity identity, std::uint64_t feed_order = 0);

    void on_sent(const Message& message, Picoseconds now) override;
    void on_finished(const Flow& flow) override;
    void on_abandoned(const Flow& flow) override { run.statistics_.on_abandoned(flow); }
    void on_received(const Message& message, Picoseconds now) override;
    void on_delivered(const Delivery& delivery, Picoseconds now) override {
      deliveries.on_delivered(delivery, now);
    }

    TrafficRun& run;
    PartitionId id;
    DeliveryStatistics own_deliveries;
    DeliveryStatistics& deliveries;  ///< the run's, unless hosts are spread
    FlowIdentities identities;       ///< of its programs' flows
    ProgramRunner programs;
  };

  Picoseconds now() const override { return scheduler_.now(); }
  void start(const Message& message) override {
    parts_.front().post(message, identities_.of_answer(message));
  }
  void at(Picoseconds time, std::function<void()> call) override {
    driver_.call_at(time, std::move(call));
  }
  void reserve_trees(TreeRequest request) override { network_->reserve_trees(std::move(request)); }
  void release_trees(TreeId tree) override { network_->release_trees(tree); }
  void count_checked(Bytes checked_bytes, Bytes wrong_bytes) override {
    checked_bytes_ += checked_bytes;
    wrong_bytes_ += wrong_bytes;
  }
  void note_end(SourceId group) override { statistics_.on_ended(group, now()); }

  void post_planned(const Message& message);
  void record(const Flow& flow);
  bool couples_hosts(const Message& message) const {
    return message.group < couples_hosts_.size() && couples_hosts_[message.group];
  }
  /// Lets a message's source react through `call(source, answers)`.
  template <class Call>
  void tell_source(const Message& message, Call call);

  const RunPlan& plan_;
  const PartitionMap& partition_map_;
  Partitions& partitions_;
  Scheduler& scheduler_;  ///< the driver's
  FlowStatistics& statistics_;
  std::function<void(const Flow&)> on_finished_;
  Network* network_ = nullptr;
  std::vector<bool> couples_hosts_;  ///< by source
  std::size_t source_count_ = 0;
  FlowIdentities identities_;
  TrafficDriver driver_;
  Channel<PlannedPost> posts_;
  std::uint64_t posts_mailed_ = 0;
  Channel<HostSignal> signals_;
  FlowLog log_;
  std::deque<Part> parts_;
  Bytes checked_bytes_ = 0;
  Bytes wrong_bytes_ = 0;
};

}  // namespace weft
