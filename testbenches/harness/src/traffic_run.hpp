#pragma once

#include <deque>
#include <functional>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/network/mailed_types.hpp>
#include <weft/traffic/detail/flow_identities.hpp>

#include "flow_log.hpp"
#include "program_runner.hpp"
#include "source_runtime.hpp"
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

/// Runs the traffic: it joins the sources to the network, and keeps their statistics.
///
/// If a source couples hosts, all hosts are in partition 0 with the driver, and everything is a
/// direct call. Otherwise the driver is in the coordinator, and mails each message to its host's
/// partition.
class TrafficRun {
 public:
  /// The arguments must outlive this object. `on_flow` is called for each flow as it starts and as
  /// it ends.
  TrafficRun(const RunPlan& plan, const PartitionMap& partition_map, Partitions& partitions,
             FlowStatistics& statistics, std::function<void(const Flow&)> on_flow);

  /// Returns an observer for each partition, for the network to call.
  std::vector<NetworkObserver*> observers();
  /// Starts the sources. Call it before time zero. Throws InputError.
  void attach(Network& network);

  /// Returns the number of the traffic source with this name, and adds the source if it is new.
  SourceId source_named(const std::string& name, Picoseconds start_ps = 0);
  Picoseconds earliest_start_ps() const {
    return partition_map_.spreads_hosts() ? partitions_.earliest_open_time() : scheduler_.now();
  }
  /// Posts a message that belongs to none of the sources, at its start time.
  void add(const Message& message) { driver_.add(message); }

  /// Merges the partitions' deliveries into the statistics.
  void gather();

  /// True if nothing more will be posted, unless in answer to a flow.
  bool is_exhausted() const;
  /// Returns the unfinished flows, in the order in which they were posted.
  std::vector<Flow> unfinished_flows() const;
  /// Adds the bytes that the sources have verified themselves.
  void add_checks_to(NetworkSnapshot& snapshot) const;

 private:
  /// The part of the traffic that runs in one partition, with that partition's hosts.
  struct Part final : NetworkObserver {
    Part(TrafficRun& whole, PartitionId its_id);

    void post(const Message& message, FlowIdentity identity, std::uint64_t feed_order = 0);

    void on_sent(const Message& carried, Picoseconds now) override;
    void on_operand_sent(const Message& message) override {
      notify_program_sent(run.servers().between_gpus(message));
    }
    void on_finished(const Flow& flow) override;
    void on_abandoned(const Flow& flow) override;
    void on_received(const Message& carried, Picoseconds now) override;
    void on_delivered(const Delivery& delivery, Picoseconds now) override {
      deliveries.on_delivered(delivery, now);
    }
    FlowIdentity identity_of(const Message& message) override {
      return identities.of_connection(run.servers().between_gpus(message));
    }
    void on_stream_started(const Flow& flow) override { run.log_.note(id, flow); }

    void notify_program_sent(const Message& message);

    TrafficRun& run;
    PartitionId id;
    DeliveryStatistics own_deliveries;
    /// The whole run's statistics, or `own_deliveries` if the hosts are in several partitions.
    DeliveryStatistics& deliveries;
    FlowIdentities identities;  ///< for the flows that host programs start
    ProgramRunner programs;
  };

  const Servers& servers() const { return plan_.fabric.topology.servers; }
  void add_programs(SourceId group, const std::vector<HostProgram*>& programs,
                    Picoseconds start_ps);
  void post_planned(const Message& message);
  void record(const Flow& flow);
  bool couples_hosts(const Message& message) const {
    return message.group < runtimes_.size() && runtimes_[message.group].couples_hosts();
  }
  /// Calls `call(source, answers)` for a message's source, and posts the messages that it answers
  /// with.
  template <class Call>
  void notify_source(const Message& message, Call call);

  const RunPlan& plan_;
  const PartitionMap& partition_map_;
  Partitions& partitions_;
  Scheduler& scheduler_;  ///< the driver's
  FlowStatistics& statistics_;
  std::function<void(const Flow&)> on_flow_;
  Network* network_ = nullptr;
  std::deque<SourceRuntime> runtimes_;  ///< by source
  std::size_t source_count_ = 0;
  FlowIdentities identities_;
  TrafficDriver driver_;
  Channel<PlannedPost> posts_;
  std::uint64_t posts_mailed_ = 0;
  Channel<HostSignal> signals_;
  FlowLog log_;
  std::deque<Part> parts_;
};

}  // namespace weft
