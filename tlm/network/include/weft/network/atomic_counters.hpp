#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include <weft/transport/work_request.hpp>

namespace weft {

struct NetworkSnapshot;

/// The counters on which atomics work, for the hosts of one partition, and a check of the values
/// that the atomics return.
///
/// A counter starts at 0, and each atomic that succeeds adds 1. So the successful atomics must all
/// return different values, and each must be below the counter's final value.
class AtomicCounters {
 public:
  /// Gives a request its operands and addresses. A compare-and-swap expects the value that its host
  /// last found in the counter, plus one for each compare-and-swap that the host has posted to that
  /// counter since.
  void begin(const Message& message, WorkRequest& work);
  /// Ends a request. Returns the word that the atomic fetched, if it completed.
  std::optional<std::uint64_t> end(RequestId id, const Message& message, bool is_completed);

  /// True if the segment is a counter, or the place for an atomic's result. No message uses these
  /// addresses.
  static bool owns(const Segment& segment);
  std::uint64_t read(std::uint64_t address) const;
  void write(std::uint64_t address, std::uint64_t word) { words_[address] = word; }

  /// Checks the atomics of all partitions together, and adds the result to the snapshot. The
  /// partitions must be at rest.
  static void add_checks_to(NetworkSnapshot& snapshot,
                            const std::vector<const AtomicCounters*>& partitions);

 private:
  /// What the posting hosts know about one counter.
  struct History {
    std::uint64_t successes = 0;
    /// Atomics that may have been executed: those in progress, failed or not verified.
    std::uint64_t unknown = 0;
    /// The minimum value of the counter that agrees with every returned value.
    std::uint64_t min_value = 0;
    /// A bitmap of the values that successful atomics returned, in words of 64 bits.
    std::map<std::uint64_t, std::uint64_t> returned{};

    void add(const History& other);
    /// Counts the successful atomics that returned the same value as another. Adds 1 if the counter
    /// cannot have `value`.
    std::int64_t errors(std::uint64_t value) const;
  };

  /// An atomic in progress.
  struct Open {
    std::uint64_t counter;
    std::uint64_t place;
    Atomic atomic;
    std::uint64_t corrections;
  };

  /// The value that a host's next compare-and-swap expects. A failed compare corrects the guess,
  /// unless it was posted before the last correction.
  struct Guess {
    std::uint64_t value = 0;
    std::uint64_t corrections = 0;
  };

  std::unordered_map<std::uint64_t, std::uint64_t> words_;  ///< by address
  std::unordered_map<RequestId, Open> open_;
  std::unordered_map<std::uint64_t, History> histories_;       ///< by counter
  std::map<std::pair<HostId, HostId>, std::uint64_t> turns_;   ///< by poster and host
  std::map<std::pair<HostId, std::uint64_t>, Guess> guesses_;  ///< by poster and counter
  std::unordered_map<HostId, std::uint64_t> places_taken_;     ///< by poster
  std::int64_t checked_ = 0;
  std::int64_t missing_ = 0;  ///< atomics that completed although no word had arrived
  std::int64_t failed_compares_ = 0;
};

}  // namespace weft
