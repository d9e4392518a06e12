#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// The ranks of a job. Each rank is a program on its own host.
class JobRanks {
 public:
  /// Receives the reports of messages, on the thread of the host where each event happens.
  class Listener {
   public:
    virtual void on_sent_by_rank(const Message& message) = 0;
    virtual void on_received_by_rank(const Message& message) = 0;
    /// Called in a meeting, soon after a message has failed.
    virtual void on_message_lost() = 0;

   protected:
    ~Listener() = default;
  };

  JobRanks(const std::vector<HostId>& hosts, Listener& listener);

  std::vector<HostProgram*> programs();
  Rank rank_on(HostId host) const { return ranks_.at(host); }
  CollectiveHost& on_host(HostId host) { return programs_[rank_on(host)].state; }

  // Call these on the rank's own thread, or in a meeting.

  Picoseconds now(Rank rank) const { return programs_[rank].state.runtime->now(); }
  /// Calls `call` at `time`. The rank may not `arrive` before that call is made.
  void at(Rank rank, Picoseconds time, std::function<void()> call);
  /// A barrier that takes no time. Once every rank has arrived, the last rank's `all_there` is
  /// called, in a meeting at that instant. So the hosts must be in unison when the last rank
  /// arrives.
  void arrive(Rank rank, std::function<void()> all_there);

  // Call these only with all hosts at rest.

  /// The latest time that has been passed to `at`.
  Picoseconds busy_until_ps() const { return busy_until_ps_; }
  const CollectiveTally& tally_of(Rank rank) const { return programs_[rank].state.tally; }
  CollectiveTally tally() const;

 private:
  struct Program final : HostProgram {
    Program(HostId id, Listener& its_listener)
        : HostProgram(id), listener(its_listener), state{id} {}

    void attach(HostRuntime& runtime) override { state.runtime = &runtime; }
    void begin(HostRuntime& /*runtime*/) override {}  // the job starts its ranks itself
    void on_sent(HostRuntime& runtime, const Message& message) override;
    void on_received(HostRuntime& runtime, const Message& message) override;
    void on_finished(HostRuntime& runtime, const Message& message, bool completed) override;

    Listener& listener;
    CollectiveHost state;
  };

  std::deque<Program> programs_;
  std::unordered_map<HostId, Rank> ranks_;
  std::atomic<std::size_t> arrivals_{0};
  std::mutex mutex_;  ///< guards `busy_until_ps_`
  Picoseconds busy_until_ps_ = 0;
};

}  // namespace weft
