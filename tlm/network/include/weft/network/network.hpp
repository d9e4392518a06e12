#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/aggregation.hpp>
#include <weft/base/registry.hpp>
#include <weft/fabric/network_snapshot.hpp>
#include <weft/fabric/partition_map.hpp>
#include <weft/network/flow.hpp>
#include <weft/network/stretch.hpp>

namespace weft {

class StreamCarrier;

/// Some payload that has been written to a host's memory.
struct Delivery {
  SourceId group = kNoSource;
  Bytes bytes = 0;
  Picoseconds sent_ps = 0;     ///< when its first bit left the sender
  Picoseconds arrived_ps = 0;  ///< when its last bit reached the receiver
};

/// Receives a network's reports about the hosts of one partition. The observer may post messages
/// from within any of these calls except `on_delivered`.
class NetworkObserver {
 public:
  virtual ~NetworkObserver() = default;
  /// The last packet of the message has started to leave its adapter.
  virtual void on_sent(const Message& message, Picoseconds now) = 0;
  /// Called instead of `on_sent` for a message in an aggregation tree.
  virtual void on_operand_sent(const Message& /*message*/) {}
  /// The flow has completed or failed at its sender.
  virtual void on_finished(const Flow& flow) = 0;
  /// The flow's aggregation tree has been closed, so the flow will never finish.
  virtual void on_abandoned(const Flow& flow) = 0;
  /// A message that has `tells_receiver` set is now in its destination's memory.
  virtual void on_received(const Message& message, Picoseconds now) = 0;
  /// Some payload has been written to a host's memory.
  virtual void on_delivered(const Delivery& delivery, Picoseconds now) = 0;

  // The next two are called only by a network that carries streams. The observer does not post
  // streams itself, so it hears of them here.

  /// Returns the identity that the observer would pass to `Network::post`, if the message were on a
  /// shared queue pair.
  virtual FlowIdentity identity_of(const Message& /*message*/) { return 0; }
  /// A stream has started, and counts as this flow.
  virtual void on_stream_started(const Flow& /*flow*/) {}
};

/// A fabric that has been built from a plan and is running, at some level of detail. It takes
/// messages, keeps its events in the partitions' schedulers, reports what becomes of each flow, and
/// gives snapshots. Its interface never shows a packet.
class Network {
 public:
  virtual ~Network() = default;

  /// Starts a message now. Call it from the partition of the message's source; the flow is numbered
  /// within that partition. The message must have passed FabricPlan::check.
  virtual const Flow& post(const Message& message, FlowIdentity identity) = 0;
  /// Starts a message between two GPUs of one server, under the same rules as `post`. Such a
  /// message crosses NVLink and is not a flow.
  virtual void copy_in_server(const Message& message) = 0;
  /// Asks for a job's aggregation trees. The request's callback may be called before this returns.
  /// If the hosts are in several partitions, this function and `release_trees` must be called in a
  /// meeting (see Partitions::meet). The answer, and any later failure, also come in a meeting.
  virtual void reserve_trees(TreeRequest request) = 0;
  /// Frees this tree, and all the trees that were granted with it.
  virtual void release_trees(TreeId tree) = 0;

  /// Returns the ECN marks that a finished flow's receiver has counted. It is called once for each
  /// flow, within one window of the flow's end. All hosts are then at rest, or in the caller's
  /// partition.
  virtual std::int64_t take_marks(const Flow& /*flow*/) { return 0; }

  /// Returns null unless the network can carry a whole collective as one flow.
  virtual StreamCarrier* streams() { return nullptr; }

  // The next two are for a network that reports a flow's bytes only when the flow ends.

  /// The payload that the network has sent so far, whether or not it has been reported.
  virtual std::optional<Bytes> sent_bytes() const { return std::nullopt; }
  /// Reports all that the unfinished flows have sent so far as delivered, and counts it in later
  /// snapshots.
  virtual void settle() {}

  // The next two are for a network whose traffic can be replayed in packets.

  /// Starts to record what the network is sending at `from_ps`, and everything that starts later.
  /// Returns false if the network cannot record.
  virtual bool record_from(Picoseconds /*from_ps*/) { return false; }
  /// Stops recording, and returns what was recorded.
  virtual Stretch end_recording() { return {}; }

  /// False if a part of the network has SystemC processes. If true, the network may run ahead of
  /// the kernel.
  virtual bool is_self_contained() const { return true; }
  /// Declares that nothing else is in the simulation. The network may then run its parts in any
  /// order that gives the same results, so an observer may find the switches a little behind in
  /// time. The first partition keeps strict time order unless `is_self_contained` is true.
  virtual void run_alone() {}

  /// The number of flows that have been posted and have not finished.
  virtual std::int64_t unfinished_count() const = 0;
  /// The unfinished flows, in the order in which they were posted.
  virtual std::vector<Flow> unfinished_flows() const = 0;
  /// True if nothing is in flight, and no host has a completion still to see.
  virtual bool is_quiet() const = 0;
  /// The port by which a flow's data leaves each device. If the data takes several paths, this is
  /// one of them.
  virtual std::vector<PortRef> path_of(const Flow& flow) const = 0;

  /// The sum of all devices' activity, from which a stall is detected.
  virtual Activity activity() const = 0;
  /// True if some packet is on a link or waits for one. This may be much faster than `activity`.
  virtual bool has_queued_packets() const { return activity().packets_held > 0; }
  /// The counters and metrics of the whole network.
  virtual NetworkSnapshot snapshot(Picoseconds now) const = 0;
  /// The present state of one device's buffer.
  virtual BufferSnapshot buffer_snapshot(NodeId node) const = 0;
  /// The `held_bytes` of `buffer_snapshot`. This may be much faster than taking the snapshot.
  virtual Bytes held_bytes(NodeId node) const { return buffer_snapshot(node).held_bytes; }
  /// The present state of one lane of a port.
  virtual LaneSnapshot lane_snapshot(PortRef end, Lane lane) const = 0;
};

/// The metric `nvlink.bytes`, which counts traffic that is not a flow.
extern const Counter kNvlinkBytesCounter;
/// The metric `routing.reroutes`.
extern const Counter kReroutesCounter;

/// What a network is made from. Everything that it refers to outlives the network.
struct NetworkContext {
  const FabricPlan& plan;
  PartitionMap partition_map;
  Partitions& partitions;
  std::vector<NetworkObserver*> observers;  ///< by partition
  /// The value of `DeviceContext::names_blocks` for the devices that are thread-safe.
  bool names_blocks = true;
  /// The end of the warm-up. The network must report what it has delivered by this time separately
  /// from what comes later.
  Picoseconds warmup_ps = 0;
};

/// Says what a level of detail supports. The defaults claim everything that the packet level has,
/// except atomics.
struct NetworkTraits {
  /// A level without packets has no buffers or queues to plan, size, trace or report.
  bool has_packets = true;
  /// If false, every run has one partition and one thread.
  bool can_be_cut = true;
  /// Says whether a key has an effect. It is given the key as declared, such as `traffic.*.size`.
  /// Given a table, it says whether any key in that table has an effect.
  std::function<bool(const std::string& key_or_table)> takes = [](const auto&) { return true; };
  /// Says whether the level has a metric. Any other metric is left out of its results, and is
  /// refused where a scenario asks for it.
  std::function<bool(const Metric&)> measures = [](const auto&) { return true; };
  /// Called before the plan is made. Throws InputError for a value that the level cannot model.
  std::function<void(const Settings&)> check = [](const auto&) {};
  /// Adds the level's warnings to the findings of a finished plan.
  std::function<void(const Settings&, FabricPlan&)> review = [](const auto&, auto&) {};
  /// True if the network executes a message's `atomic`. If false, atomics are refused.
  bool has_atomics = false;
};

/// The registry of networks. Its names are the values of `fidelity`.
using Networks = Registry<std::unique_ptr<Network>(const NetworkContext&), NetworkTraits>;

/// The traits of the network that the settings choose.
const NetworkTraits& network_traits_in(const Settings& settings);

/// Throws InputError unless the chosen network has packets. `what` names the feature that needs
/// them, such as "a capture".
void require_packets(const Settings& settings, const std::string& what);

/// True if the chosen network was registered as thread-safe.
bool is_network_thread_safe(const Settings& settings);

/// Makes the network that the settings choose.
std::unique_ptr<Network> make_network(const Settings& settings, const NetworkContext& context);

}  // namespace weft
