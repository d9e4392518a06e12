// The seam behind `traffic.NAME.library`: what turns a job's calls into messages.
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

/// What a job's collectives have done, on one host or on all.
struct CollectiveTally {
  Bytes sent_bytes = 0;  ///< payload, through the adapters
  Bytes wire_bytes = 0;  ///< with headers, and whatever the library adds
  Bytes wrong_bytes = 0;
  std::uint64_t digest = 0;
};

/// What a job's collectives have on one host. Only calls for the hosts of its server touch it.
struct CollectiveHost {
  HostId id = 0;
  HostRuntime* runtime = nullptr;
  CollectiveTally tally{};
};

/// A host's place in one communicator.
struct CollectiveSeat {
  CollectiveHost* host = nullptr;
  Bytes moved_bytes = 0;  ///< payload that it has sent there, by NVLink or adapter
};

/// What all of a job's collectives share. It outlives them, and changes only in meetings.
struct CollectiveContext {
  Runtime* runtime = nullptr;
  Message prototype;
  Reduction reduction;
  HostId gpus_per_server = 1;
  std::function<Bytes(const Message&)> wire_bytes;
  /// The job's `algorithm`, or its `fallback` once it has given up its aggregation trees.
  std::string algorithm{};
  std::string fallback{};
  bool has_fallen_back = false;
  std::optional<std::int64_t> channels{};
  TreeGrant grant{};
};

/// One call of a collective, in progress. Calls for the ranks of different servers may be made on
/// different threads at once, unless the job verifies.
class CollectiveRun : public std::enable_shared_from_this<CollectiveRun> {
 public:
  /// The top bits of its messages' tags. The other bits are its own.
  using Serial = std::uint32_t;
  static constexpr int kOwnTagBits = 45;
  static constexpr int kSerialBits = 64 - kOwnTagBits;
  static Serial serial_of(const Message& message) {
    return static_cast<Serial>(message.tag >> kOwnTagBits);
  }

  /// What it refers to outlives the run.
  struct Setup {
    const CollectiveContext& context;
    const Communicator& communicator;
    std::vector<CollectiveSeat>& seats;  ///< by rank
    CollectiveCall call;
    /// Where the trees that `declare` asked for begin in the context's grant.
    std::size_t first_tree;
    Serial serial;
    std::uint64_t salt;             ///< for any inputs that it makes up
    std::function<void()> on_over;  ///< called once all the ranks have finished
  };

  explicit CollectiveRun(Setup setup);
  CollectiveRun(const CollectiveRun&) = delete;
  CollectiveRun& operator=(const CollectiveRun&) = delete;
  virtual ~CollectiveRun() = default;

  /// `done` is called later, once the rank has its result and has sent all that it owes.
  void enter(Rank rank, std::function<void()> done);

  /// Takes over from a run that cannot go on. Returns the ranks that had entered it, each of which
  /// must then `begin`. Those that had finished take part again, unseen.
  std::vector<Rank> take_over(CollectiveRun& broken);
  /// It will hear no more, and the calls that it has asked for are not made.
  void abandon() { is_abandoned_ = true; }

  /// True if some rank's `done` waits for a packet that has not yet left its adapter.
  bool awaits_unsent_packet() const { return unsent_flows_ > 0 && !has_unseen_ranks_; }

  /// The rank has entered.
  virtual void begin(Rank rank) = 0;
  virtual void on_sent(Rank sender, const Message& message) = 0;
  /// The receiver may not have entered yet.
  virtual void on_received(Rank receiver, const Message& message) = 0;
  /// If so, it is replaced when its job loses the trees.
  virtual bool uses_trees() const { return false; }

 protected:
  const Setup& setup() const { return setup_; }
  const CollectiveContext& context() const { return setup_.context; }
  CollectiveHost& host_of(Rank rank) const { return *setup_.seats[rank].host; }
  bool has_entered(Rank rank) const { return entries_[rank].has_entered; }
  bool is_abandoned() const { return is_abandoned_; }
  /// False for a rank that takes part unseen.
  bool is_awaited(Rank rank) const { return static_cast<bool>(entries_[rank].done); }

  /// The job's prototype with its ends, and a tag that leads back to this run.
  Message message_between(Rank sender, Rank receiver, std::uint64_t own_tag) const;
  static std::uint64_t own_tag_of(const Message& message) {
    return message.tag & ((std::uint64_t{1} << kOwnTagBits) - 1);
  }

  /// Has `call` made in the rank's server, unless the run has been abandoned by then.
  template <class Call>
  void at(Rank rank, Picoseconds time, Call call) {
    host_of(rank).runtime->at(time, [run = shared_from_this(), call] {
      if (!run->is_abandoned_) call();
    });
  }

  /// Counts flows that are sure to be sent, and that some rank waits for; and counts them off as
  /// they leave. While there are any, threads need not keep in step for the end of the job.
  void count_unsent_flows(std::int64_t change) { unsent_flows_ += change; }

  /// Once for each rank, when it has its result and has sent all that it owes.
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
  std::string protocol{};  ///< empty if the library has no choice of them
  std::int64_t channels = 1;
  bool is_hierarchical = false;
  /// The most that a channel moves in one step, or 0 if the library does not say.
  Bytes chunk_bytes = 0;
};

/// A call as the flow level takes it.
struct FoldedCall {
  Stream stream;
  /// From the last rank's entry until the stream starts.
  Picoseconds launch_ps = 0;
  /// It is a send that leaves whether or not its receiver has entered.
  bool is_eager = false;
  /// If set, it is called each time that the stream has been sent, for the library's own accounts.
  std::function<void()> on_sent{};
};

/// One job's library. The functions that come before `start` throw ValueError.
class CollectiveLibrary {
 public:
  using TreeGroups = std::vector<std::vector<HostId>>;

  virtual ~CollectiveLibrary() = default;

  /// They come in order of `id`, and outlive the library's runs.
  virtual void add_communicator(const Communicator& /*communicator*/) {}
  /// Checks a call that a communicator of two or more will make. Returns the hosts of each
  /// aggregation tree that it needs, which must be the same for all of its calls that need any.
  virtual TreeGroups declare(const Communicator& communicator, const CollectiveCall& call,
                             const TrafficContext& fabric) = 0;
  /// After the last, to refuse an option that had nothing to apply to.
  virtual void end_declarations() {}

  /// It may be called on any thread, but on only one at a time.
  virtual std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup) = 0;

  /// At flow level, the call that `start` would run, as one stream. It is asked once for each
  /// different call of a communicator, and may use the runtime's `streams()` for idle timings. With
  /// no answer, the call's messages are sent one by one.
  virtual std::optional<FoldedCall> fold(const CollectiveRun::Setup& /*setup*/) {
    return std::nullopt;
  }
  /// True if a run of this communicator may be tried out apart from the job, at times of its own,
  /// and its duration taken for every call like it. So its runs must share no timing with others.
  virtual bool may_rehearse(const Communicator& /*communicator*/) const { return false; }

  /// If not, a workload's call takes another algorithm, and a test of that collective is refused.
  virtual bool can_do(const std::string& algorithm, Collective collective) const = 0;
  /// As the call would be done now.
  virtual CollectiveMethod method_of(const Communicator& communicator,
                                     const CollectiveCall& call) const = 0;
  /// For a summary, after "by".
  virtual std::string algorithm_text(const std::string& algorithm) const { return algorithm; }
  /// Tells what `count` such calls will send between servers.
  virtual void forecast(const Communicator& communicator, const CollectiveCall& call, double count,
                        const DemandSink& note) const = 0;
  /// As `Source::offer_resources`.
  virtual void offer_resources(const BlockReport& /*report*/) const {}
};

struct CollectiveLibraryTraits {
  /// The values of `traffic.NAME.algorithm` that it takes.
  std::vector<std::string> algorithms{};
};

/// The values of `traffic.NAME.library`. The second argument outlives the library.
using CollectiveLibraries =
    Registry<std::unique_ptr<CollectiveLibrary>(const SourceContext&, const CollectiveContext&),
             CollectiveLibraryTraits>;

}  // namespace weft
