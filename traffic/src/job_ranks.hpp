#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// A job's ranks, each a program on its host.
class JobRanks {
 public:
  /// Hears of messages, on the thread of the host where it happens.
  class Listener {
   public:
    virtual void on_sent_by_rank(const Message& message) = 0;
    virtual void on_received_by_rank(const Message& message) = 0;
    /// In a meeting, soon after a message has failed.
    virtual void on_message_lost() = 0;

   protected:
    ~Listener() = default;
  };

  JobRanks(const std::vector<HostId>& hosts, Listener& listener);

  std::vector<HostProgram*> programs();
  Rank rank_on(HostId host) const { return ranks_.at(host); }
  CollectiveHost& on_host(HostId host) { return programs_[rank_on(host)].state; }

  // For the rank's own calls, or for a meeting.

  Picoseconds now(Rank rank) const { return programs_[rank].state.runtime->now(); }
  /// The rank may not `arrive` before the call is made.
  void at(Rank rank, Picoseconds time, std::function<void()> call);
  /// A barrier that takes no time: once every rank has arrived, one of their calls is made, in a
  /// meeting at that instant. So the last must arrive in unison.
  void arrive(Rank rank, std::function<void()> all_there);

  // Only with all hosts at rest.

  /// The latest time that `at` has been given.
  Picoseconds busy_until_ps() const { return busy_until_ps_; }
  const CollectiveTally& tally_of(Rank rank) const { return programs_[rank].state.tally; }
  CollectiveTally tally() const;

 private:
  struct Program final : HostProgram {
    Program(HostId id, Listener& its_listener)
        : HostProgram(id), listener(its_listener), state{id} {}

    void attach(HostRuntime& runtime) override { state.runtime = &runtime; }
    void begin(HostRuntime& /*runtime*/) override {}  // the job says when
    void on_sent(HostRuntime& runtime, const Message& message) override;
    void on_received(HostRuntime& runtime, const Message& message) override;
    void on_finished(HostRuntime& runtime, const Message& message, bool completed) override;

    Listener& listener;
    CollectiveHost state;
  };

  std::deque<Program> programs_;
  std::unordered_map<HostId, Rank> ranks_;
  std::atomic<std::size_t> arrivals_{0};
  std::mutex mutex_;  ///< for the time below
  Picoseconds busy_until_ps_ = 0;
};

}  // namespace weft
