#pragma once

#include <map>
#include <unordered_map>

#include <weft/hca/hca.hpp>

namespace weft {

/// Executes atomic operations over PCIe. Each atomic locks its address and reads the word. It keeps
/// the lock until its write has left the adapter, since no later read can overtake that write. The
/// atomics of one queue pair start in order.
class AtomicUnit {
 public:
  struct Order {
    QueuePairNumber queue_pair = 0;
    Atomic atomic{};
    std::uint64_t address = 0;
    HostMemory* memory = nullptr;
    DmaPort* port = nullptr;  ///< used if `memory` is null
    EndpointOwner::AtomicDone done{};
  };

  /// `wake` schedules a call of `advance` at the current time, and returns that time.
  AtomicUnit(DmaEngine& engine, HcaCounters& counters, std::function<Picoseconds()> wake)
      : engine_(engine), counters_(counters), wake_(std::move(wake)) {}

  void add(Order order, Picoseconds now);
  /// Called when a queue pair has closed. Its atomics are still executed, but their `done`
  /// callbacks are not called.
  void on_close(QueuePairNumber number);

  /// Does the work that is due. For each atomic that finishes, it calls the order's `done` and then
  /// `on_done`.
  void advance(Picoseconds now, const std::function<void(QueuePairNumber)>& on_done);
  Picoseconds next_due_ps() const { return due_.empty() ? kNever : due_.begin()->first; }

  bool is_busy() const { return !jobs_.empty(); }
  bool is_busy_for(QueuePairNumber number) const { return pairs_.count(number) != 0; }

 private:
  using Serial = std::uint64_t;

  struct Job : Order {
    std::vector<std::uint8_t> bytes{};        ///< the word as read, and later as written
    std::optional<std::uint64_t> original{};  ///< set once the word has been read
    bool is_refused = false;
  };

  struct PairJobs {
    Fifo<Serial> unstarted;
    std::int64_t unfinished = 0;
  };

  void start_next_of(QueuePairNumber number, Picoseconds now);
  void read(Serial serial, Picoseconds now);
  void write(Serial serial, Picoseconds now);
  std::function<void()> port_callback(Serial serial);
  QueuePairNumber finish(Serial serial, Picoseconds now);

  DmaEngine& engine_;
  HcaCounters& counters_;
  std::function<Picoseconds()> wake_;
  std::unordered_map<Serial, Job> jobs_;
  /// The atomics that wait for each address. The first in a queue holds the lock.
  std::unordered_map<std::uint64_t, Fifo<Serial>> lock_queues_;
  std::unordered_map<QueuePairNumber, PairJobs> pairs_;
  std::multimap<Picoseconds, Serial> due_;  ///< when a read or a write ends
  Serial next_serial_ = 0;
};

}  // namespace weft
