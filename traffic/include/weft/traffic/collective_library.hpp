// The interface behind `traffic.NAME.library`. A collective library turns a job's calls into
// messages.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weft/traffic/collective.hpp>
#include <weft/traffic/source.hpp>
#include <weft/traffic/stream.hpp>

namespace weft {

/// The totals of a job's collectives, for one host or for all hosts.
struct CollectiveTally {
  Bytes sent_bytes = 0;  ///< payload that went through adapters
  Bytes wire_bytes = 0;  ///< the same with headers, and whatever the library adds
  /// Bytes of verified results that were wrong.
  Bytes wrong_bytes = 0;
  /// The sum of hashes of the verified results.
  std::uint64_t digest = 0;
};

/// The state of a job's collectives on one host. Only calls for the hosts of the same server may
/// touch it.
struct CollectiveHost {
  HostId id = 0;
  HostRuntime* runtime = nullptr;
  CollectiveTally tally{};
};

/// One host's membership of one communicator.
struct CollectiveMembership {
  CollectiveHost* host = nullptr;
  /// Payload that the host has sent in this communicator, by NVLink or by adapter.
  Bytes moved_bytes = 0;
};

/// What all of a job's collectives share. It outlives their runs, and changes only in meetings (see
/// HostRuntime::meet).
struct CollectiveContext {
  Runtime* runtime = nullptr;
  /// A message with everything that the traffic table says. A library adds the ends and the size.
  Message prototype;
  Reduction reduction;
  HostId gpus_per_server = 1;
  /// Gives the bytes that a message takes on the wire, with its headers.
  std::function<Bytes(const Message&)> wire_bytes;
  /// The value of the job's `algorithm`, or of its `fallback` once the job has given up its
  /// aggregation trees.
  std::string algorithm{};
  std::string fallback{};
  bool has_fallen_back = false;
  /// The value of the job's `channels`, unless that is `auto`.
  std::optional<std::int64_t> channels{};
  /// The aggregation trees that the job has at present.
  TreeGrant grant{};
};

/// One call of a collective that is in progress. Its functions may be called on several threads at
/// once, for ranks in different servers, unless the job verifies its data.
class CollectiveRun : public std::enable_shared_from_this<CollectiveRun> {
 public:
  /// The number of a run, which is in the top bits of its messages' tags. The run may use the other
  /// `kOwnTagBits` bits as it likes.
  using Serial = std::uint32_t;
  static constexpr int kOwnTagBits = 45;
  static constexpr int kSerialBits = 64 - kOwnTagBits;
  static Serial serial_of(const Message& message) {
    return static_cast<Serial>(message.tag >> kOwnTagBits);
  }

  /// What a run is made from. Everything that it refers to outlives the run.
  struct Setup {
    const CollectiveContext& context;
    const Communicator& communicator;
    std::vector<CollectiveMembership>& memberships;  ///< by rank
    CollectiveCall call;
    /// The index in the context's grant of the first tree that `declare` asked for.
    std::size_t first_tree;
    Serial serial;
    std::uint64_t salt;             ///< a seed for any input data that the run makes up
    std::function<void()> on_over;  ///< called once all the ranks have finished
  };

  explicit CollectiveRun(Setup setup);
  CollectiveRun(const CollectiveRun&) = delete;
  CollectiveRun& operator=(const CollectiveRun&) = delete;
  virtual ~CollectiveRun() = default;

  /// A rank makes its call. `done` is called later, once the rank has its result and has sent all
  /// its messages.
  void enter(Rank rank, std::function<void()> done);

  /// Takes over from a run that cannot go on. Returns the ranks that had entered the broken run.
  /// The caller must then call `begin` for each of them. Ranks that had already finished take part
  /// again, but their `done` is not called a second time.
  std::vector<Rank> take_over(CollectiveRun& broken);
  /// Stops the run. It gets no more reports of messages, and the functions that it passed to `at`
  /// are not called.
  void abandon() { is_abandoned_ = true; }

  /// True if some rank's `done` waits for a packet that has not yet left its adapter.
  bool awaits_unsent_packet() const { return unsent_flows_ > 0 && !has_unseen_ranks_; }

  /// Called when a rank has entered the run.
  virtual void begin(Rank rank) = 0;
  /// Called when the last packet of a rank's message has been sent.
  virtual void on_sent(Rank sender, const Message& message) = 0;
  /// Called when a message has arrived. Its receiver may not have entered the run yet.
  virtual void on_received(Rank receiver, const Message& message) = 0;
  /// True if the run uses aggregation trees. It is then replaced if its job loses the trees.
  virtual bool uses_trees() const { return false; }

 protected:
  const Setup& setup() const { return setup_; }
  const CollectiveContext& context() const { return setup_.context; }
  CollectiveHost& host_of(Rank rank) const { return *setup_.memberships[rank].host; }
  bool has_entered(Rank rank) const { return entries_[rank].has_entered; }
  bool is_abandoned() const { return is_abandoned_; }
  /// False for a rank that had already finished when this run took over.
  bool is_awaited(Rank rank) const { return static_cast<bool>(entries_[rank].done); }

  /// Returns the job's prototype message with these ends, and with a tag that leads back to this
  /// run.
  Message message_between(Rank sender, Rank receiver, std::uint64_t own_tag) const;
  /// The `own_tag` that was given to `message_between`.
  static std::uint64_t own_tag_of(const Message& message) {
    return message.tag & ((std::uint64_t{1} << kOwnTagBits) - 1);
  }

  /// Calls `call` at `time`, on the thread of the rank's server, unless the run has been abandoned
  /// by then.
  template <class Call>
  void at(Rank rank, Picoseconds time, Call call) {
    host_of(rank).runtime->at(time, [run = shared_from_this(), call] {
      if (!run->is_abandoned_) call();
    });
  }

  /// Counts the flows that are certain to be sent and that some rank waits for. Add each such flow,
  /// and subtract it when it has left. While the count is above 0 the job cannot end, so threads
  /// need not keep in step.
  void count_unsent_flows(std::int64_t change) { unsent_flows_ += change; }

  /// Call this once for each rank, when the rank has its result and has sent all its messages.
  void finish(Rank rank);

 private:
  struct Entry {
    bool has_entered = false;
    std::function<void()> done;
  };

  Setup setup_;
  std::vector<Entry> entries_;
  bool has_unseen_ranks_ = false;
  bool is_abandoned_ = false;
  std::atomic<Rank> ranks_finished_{0};
  std::atomic<std::int64_t> unsent_flows_{0};
};

/// How a library does one call.
struct CollectiveMethod {
  std::string algorithm;
  std::string protocol{};  ///< empty if the library has no choice of protocols
  std::int64_t channels = 1;
  bool is_hierarchical = false;
  /// The maximum size that a channel moves in one step, or 0 if the library does not say.
  Bytes chunk_bytes = 0;
};

/// A whole call as one stream, which is how the flow level sends it.
struct FoldedCall {
  Stream stream;
  /// The time from when the last rank enters until the stream starts.
  Picoseconds launch_ps = 0;
  /// True for a send that starts whether or not its receiver has entered.
  bool is_eager = false;
  /// If set, this is called each time that the stream has been sent, so that the library can keep
  /// its own statistics.
  std::function<void()> on_sent{};
};

/// Turns the calls of one job into messages. The functions that are called before the run, up to
/// `end_declarations`, throw ValueError for a job that the library cannot do.
class CollectiveLibrary {
 public:
  using TreeGroups = std::vector<std::vector<HostId>>;

  virtual ~CollectiveLibrary() = default;

  /// Adds a communicator. Communicators are added in order of `id`, and outlive the library's runs.
  virtual void add_communicator(const Communicator& /*communicator*/) {}
  /// Checks a call that a communicator of two or more ranks will make. Returns the hosts of each
  /// aggregation tree that the call needs. All calls of one communicator that need trees must
  /// return the same groups.
  virtual TreeGroups declare(const Communicator& communicator, const CollectiveCall& call,
                             const TrafficContext& fabric) = 0;
  /// Called after the last `declare`, so that the library can refuse an option that had nothing to
  /// apply to.
  virtual void end_declarations() {}

  /// Makes the run for one call. It may be called on any thread, but on only one thread at a time.
  virtual std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup) = 0;

  /// Returns, as one stream, the call that `start` would run. The flow level asks once for each
  /// different call of a communicator. The library may use `Runtime::streams` to get idle timings.
  /// If it returns nothing, the call's messages are sent one by one.
  virtual std::optional<FoldedCall> fold(const CollectiveRun::Setup& /*setup*/) {
    return std::nullopt;
  }
  /// True if a call of this communicator may be rehearsed: run once on an idle copy of the fabric,
  /// and its duration used for every call like it. This is valid only if the communicator's runs
  /// share no timing with other runs.
  virtual bool may_rehearse(const Communicator& /*communicator*/) const { return false; }

  /// True if the algorithm can do the collective. If it cannot, a workload uses another algorithm
  /// for that call, and a pattern that tests the collective is refused.
  virtual bool can_do(const std::string& algorithm, Collective collective) const = 0;
  /// Says how the call would be done if it were made now.
  virtual CollectiveMethod method_of(const Communicator& communicator,
                                     const CollectiveCall& call) const = 0;
  /// The algorithm's name in a summary, where it follows the word "by".
  virtual std::string algorithm_text(const std::string& algorithm) const { return algorithm; }
  /// Passes to `note` what `count` such calls will send between servers.
  virtual void forecast(const Communicator& communicator, const CollectiveCall& call, double count,
                        const DemandSink& note) const = 0;
  /// Offers the library's resources as possible bottlenecks; see `Source::offer_resources`.
  virtual void offer_resources(const BlockReport& /*report*/) const {}
};

/// What a collective library declares when it is registered.
struct CollectiveLibraryTraits {
  /// The values of `traffic.NAME.algorithm` that the library accepts.
  std::vector<std::string> algorithms{};
};

/// The registry of collective libraries. Its names are the values of `traffic.NAME.library`. The
/// CollectiveContext outlives the library.
using CollectiveLibraries =
    Registry<std::unique_ptr<CollectiveLibrary>(const SourceContext&, const CollectiveContext&),
             CollectiveLibraryTraits>;

}  // namespace weft
