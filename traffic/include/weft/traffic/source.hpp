#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include <weft/base/aggregation.hpp>
#include <weft/base/finding.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/message.hpp>
#include <weft/base/metrics.hpp>
#include <weft/base/random.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/server.hpp>
#include <weft/base/settings.hpp>
#include <weft/base/table.hpp>
#include <weft/traffic/demand.hpp>
#include <weft/traffic/gpu_timeline.hpp>
#include <weft/traffic/host_program.hpp>
#include <weft/traffic/rank_log.hpp>

namespace weft {

class StreamCarrier;

/// The services that a run gives to a source that keeps its own time, such as a job that computes.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual Picoseconds now() const = 0;
  /// Posts a message now. Only a source whose `couples_hosts` is true may call this.
  virtual void start(const Message& message) = 0;

  /// Calls `call` at `time`. Even if that time is now, it is called later, from an event of its
  /// own. If the source couples no hosts, the call is a meeting (see HostRuntime::meet), which is
  /// held before any program or device acts at that instant.
  virtual void at(Picoseconds time, std::function<void()> call) = 0;

  /// Asks for aggregation trees. The answer comes through the request's callback.
  virtual void reserve_trees(TreeRequest request) = 0;
  /// Frees this tree, and all the trees that were granted with it.
  virtual void release_trees(TreeId tree) = 0;

  /// Adds to `data.checked_bytes` and `data.wrong_bytes`. Unlike the other functions, a host
  /// program may call this at any time.
  virtual void count_checked(Bytes checked_bytes, Bytes wrong_bytes) = 0;

  /// Declares that the source will post no more messages.
  virtual void note_end(SourceId group) = 0;

  /// The carrier of streams, or null at packet level. A run that has a carrier has a single thread.
  virtual StreamCarrier* streams() { return nullptr; }
};

/// A source of traffic. It yields messages, and may answer their progress with more messages. It
/// knows nothing of packets.
class Source {
 public:
  virtual ~Source() = default;

  /// True if what happens on one host may start a message on another host in zero time. A run then
  /// keeps all its hosts in one partition.
  ///
  /// A source that returns false gets only `on_finished`. That call may come late, and its answers
  /// are not taken. Such a source answers through its `host_programs` instead.
  virtual bool couples_hosts() const { return true; }

  /// The parts of the source that each run on one host. A host has at most one. They must last as
  /// long as the source.
  virtual std::vector<HostProgram*> host_programs() { return {}; }

  /// Called with all hosts at rest. If it returns true, the source's programs run on one thread
  /// until `until_ps`, and may call `HostRuntime::meet` with no latency.
  virtual bool needs_unison(Picoseconds /*until_ps*/) const { return false; }

  /// Called once, before time zero, if the source couples hosts or has programs. The runtime lasts
  /// for the whole run.
  virtual void attach(Runtime& /*runtime*/) {}

  /// Returns the next of the messages that wait for nothing, in order of start. Returns nothing
  /// after the last.
  virtual std::optional<Message> next() = 0;

  /// If a message from `next` must keep the path that it had in another run, returns the identity
  /// that it had there.
  virtual std::optional<FlowIdentity> identity_of(const Message& /*message*/) const {
    return std::nullopt;
  }

  // Each of these may add messages to `answers`, which then start at once.

  /// The last packet of a message has been sent.
  virtual void on_sent(const Message& /*message*/, std::vector<Message>& /*answers*/) {}

  /// A message has completed or failed at its sender.
  virtual void on_finished(const Message& /*message*/, bool /*completed*/, Picoseconds /*now*/,
                           std::vector<Message>& /*answers*/) {}

  /// A message that has `tells_receiver` set has arrived in its destination's memory.
  virtual void on_received(const Message& /*message*/, Picoseconds /*now*/,
                           std::vector<Message>& /*answers*/) {}

  /// Adds the source's own metrics and tables. `prefix` is "traffic.NAME.".
  virtual void report(const std::string& /*prefix*/, Metrics& /*metrics*/,
                      std::vector<Table>& /*tables*/) const {}

  /// Returns what some of the source's GPUs did, for the report. It is called at `end_ps`, with all
  /// hosts at rest.
  virtual std::optional<GpuTimeline> gpu_timeline(Picoseconds /*end_ps*/) const {
    return std::nullopt;
  }

  /// Called before time zero if a timeline of ranks is wanted. The source asks `open` for the log
  /// of each rank, in order. During the run, it writes what each rank does to that rank's log, if
  /// it got one.
  virtual void log_ranks(const RankLogOpener& /*open*/) {}

  /// Offers the source's resources on its hosts that may limit a run, so that the bottleneck can
  /// name them.
  virtual void offer_resources(const BlockReport& /*report*/) const {}

  /// Returns what a user should know about the source's run. `is_idle` means that the run is over
  /// because nothing more will happen. Any work that is left is then a stall.
  virtual Findings findings(bool /*is_idle*/) const { return {}; }

  /// How many messages there will be, if that is known.
  virtual std::optional<std::int64_t> message_count() const = 0;

  /// Passes to `note` what the source expects to send between servers, from its start to its end.
  /// This is used for estimates and to balance threads, and may be called at any time. Returns
  /// false if the source cannot say.
  virtual bool forecast(Picoseconds /*stop_ps*/, const DemandSink& /*note*/) const { return false; }

  /// Describes the source in a few words, for `weft check`.
  virtual std::string description() const;

  /// Returns warnings about the source's input. It is called before the run, so `weft check` shows
  /// them too.
  virtual std::vector<std::string> input_warnings() const { return {}; }
};

/// What traffic needs to know of a fabric and a run.
struct TrafficContext {
  std::vector<BitsPerSecond> host_rates;
  /// The host for each node number of a topology file. Empty unless that file numbers hosts and
  /// switches together.
  std::vector<std::optional<HostId>> host_of_file_node{};
  /// Gives the bytes that a message takes on the wire, with its headers.
  std::function<Bytes(const Message&)> wire_bytes{};
  /// Throws ValueError unless the fabric can carry the message.
  std::function<void(const Message&)> check{};
  bool has_stop_time = false;
  std::uint64_t seed = 0;
  Bytes mtu_bytes = 4096;
  HostId gpus_per_server = 1;
  /// Gives the maximum size of an operation in an aggregation tree, whichever switches the tree
  /// has. Throws ValueError unless the switches can do the reduction.
  std::function<Bytes(const Reduction&)> largest_operation{};
  /// True if an idle fabric has room for a tree over each group of hosts.
  std::function<bool(const std::vector<std::vector<HostId>>&)> trees_fit{};
  /// True if some hosts cannot reach each other. A pattern must then `check` every pair of hosts
  /// that it may use.
  bool has_parts = false;
  /// Does the same as `check`, but ignores the message's source and destination.
  std::function<void(const Message&)> check_any_ends{};
  ServerHardware servers{};
  /// Adds a multicast group of these hosts, and returns the `destination` by which any of them
  /// sends datagrams to all the others. Each receiver sees such a message as one addressed to
  /// itself. It may be called only while a source is being made. Throws ValueError.
  std::function<HostId(std::vector<HostId>)> add_multicast_group{};

  HostId host_count() const { return static_cast<HostId>(host_rates.size()); }
};

/// What a pattern makes its source from. It stands for one [traffic.NAME] table.
struct SourceContext {
  const Settings& settings;
  const TrafficContext& fabric;
  /// The table's name, to pass to `Settings::get`.
  Names names;
  /// A message with everything that the table says about all messages. The pattern adds the ends
  /// and the size.
  Message prototype;
  Random random;
};

/// The registry of traffic patterns. Its names are the values of `traffic.NAME.pattern`. If a
/// pattern throws ValueError, the error is reported at its traffic table.
using Patterns = Registry<std::unique_ptr<Source>(SourceContext&)>;

/// A source, with the name of its traffic table.
struct NamedSource {
  std::string name;
  std::unique_ptr<Source> source;
};

/// Makes a source for each traffic table, in order of name. A message's `group` is the index of its
/// source in this list.
std::vector<NamedSource> make_sources(const Settings& settings, const TrafficContext& fabric);

/// The condition that a traffic table's `op` is an atomic, for use in a key's declaration.
Condition traffic_is_atomic();

/// The time at which the source with this name begins.
Picoseconds start_of_source(const Settings& settings, const std::string& name);
/// True if the source with this name must move real bytes and check them.
bool source_verifies(const Settings& settings, const std::string& name);

/// A source of messages that are all known at the start.
class ListSource : public Source {
 public:
  explicit ListSource(std::vector<Message> messages);

  /// A class that derives from this one may answer messages. So it counts as coupling hosts unless
  /// it overrides this function.
  bool couples_hosts() const override { return typeid(*this) != typeid(ListSource); }
  std::optional<Message> next() override;
  std::optional<std::int64_t> message_count() const override { return messages_.size(); }
  bool forecast(Picoseconds stop_ps, const DemandSink& note) const override;

 private:
  std::vector<Message> messages_;
  std::size_t position_ = 0;
};

}  // namespace weft
