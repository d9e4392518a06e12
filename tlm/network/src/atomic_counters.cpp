#include <algorithm>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/atomic_counters.hpp>

#include "host_addresses.hpp"

namespace weft {
namespace {

const Counter kCounterSum("atomics.counter_sum",
                          "The sum of the counters of all hosts at the end of the run.");
const Counter kFailedCompares("atomics.failed_compares",
                              "Compare-and-swaps that found another value than they expected.");
const Counter kWrongValues("atomics.wrong_values",
                           "Values that atomics returned twice or not at all, plus counters that "
                           "disagree with the returned values. Each adds 8 to `data.wrong_bytes`.");

// Atomics use the upper half of each host's range of addresses. Its first part holds the counters,
// and its second part the places for results.
constexpr std::uint64_t kAtomicsBit = std::uint64_t{1} << (kHostRangeBits - 1);
constexpr std::uint64_t kPlacesBit = kAtomicsBit / 2;

std::uint64_t word_address(HostId host, std::uint64_t number) {
  return first_address_of(host) | kAtomicsBit | number * sizeof number % kPlacesBit;
}

}  // namespace

void AtomicCounters::begin(const Message& message, WorkRequest& work) {
  const HostId poster = message.source;
  const std::uint64_t number =
      message.counters > 1 ? (poster + turns_[{poster, message.destination}]++) % message.counters
                           : 0;
  const std::uint64_t counter = word_address(message.destination, number);
  const std::uint64_t place = word_address(poster, places_taken_[poster]++) | kPlacesBit;
  std::uint64_t corrections = 0;
  if (message.atomic == AtomicKind::kFetchAdd) {
    work.atomic = Atomic::fetch_add(1);
  } else {
    Guess& guess = guesses_[{poster, counter}];
    work.atomic = Atomic::compare_swap(guess.value, guess.value + 1);
    ++guess.value;
    corrections = guess.corrections;
  }
  work.local = {{place, kAtomicBytes}};
  work.remote_address = counter;
  work.moves_bytes = true;
  open_.emplace(work.id, Open{counter, place, work.atomic, corrections});
  ++histories_[counter].unknown;
}

std::optional<std::uint64_t> AtomicCounters::end(RequestId id, const Message& message,
                                                 bool is_completed) {
  const Open open = open_.extract(id).mapped();
  const auto landed = words_.extract(open.place);
  if (!is_completed) return std::nullopt;
  checked_ += message.verifies ? 1 : 0;
  if (!landed) {
    ++missing_;
    return std::nullopt;
  }
  const std::uint64_t word = landed.mapped();
  const bool has_added = message.atomic == AtomicKind::kFetchAdd || word == open.atomic.compare;
  if (!has_added) {
    ++failed_compares_;
    Guess& guess = guesses_.at({message.source, open.counter});
    if (guess.corrections == open.corrections) guess = {word, guess.corrections + 1};
  }
  if (!message.verifies) return word;
  History& history = histories_.at(open.counter);
  --history.unknown;
  history.min_value = std::max({history.min_value, word, word + (has_added ? 1 : 0)});
  if (has_added) {
    ++history.successes;
    history.returned[word / 64] |= std::uint64_t{1} << word % 64;
  }
  return word;
}

bool AtomicCounters::owns(const Segment& segment) {
  return (segment.address & kAtomicsBit) != 0 && segment.bytes == kAtomicBytes;
}

std::uint64_t AtomicCounters::read(std::uint64_t address) const {
  const auto word = words_.find(address);
  return word != words_.end() ? word->second : 0;
}

void AtomicCounters::History::add(const History& other) {
  successes += other.successes;
  unknown += other.unknown;
  min_value = std::max(min_value, other.min_value);
  for (const auto& [group, bits] : other.returned) returned[group] |= bits;
}

std::int64_t AtomicCounters::History::errors(std::uint64_t value) const {
  auto repeats = static_cast<std::int64_t>(successes);
  for (const auto& group : returned) repeats -= __builtin_popcountll(group.second);
  const bool is_possible = value >= std::max(successes, min_value) && value <= successes + unknown;
  return repeats + (is_possible ? 0 : 1);
}

void AtomicCounters::add_checks_to(NetworkSnapshot& snapshot,
                                   const std::vector<const AtomicCounters*>& partitions) {
  std::unordered_map<std::uint64_t, std::pair<History, std::uint64_t>> counters;
  std::int64_t wrong = 0;
  for (const AtomicCounters* partition : partitions) {
    for (const auto& [address, history] : partition->histories_)
      counters[address].first.add(history);
    for (const auto& [address, word] : partition->words_) {
      if ((address & kPlacesBit) == 0) counters[address].second = word;
    }
    wrong += partition->missing_;
    snapshot.checked_bytes += partition->checked_ * kAtomicBytes;
    snapshot.measurements.add(kFailedCompares, partition->failed_compares_);
  }
  std::uint64_t sum = 0;
  for (const auto& [address, counter] : counters) {
    wrong += counter.first.errors(counter.second);
    sum += counter.second;
  }
  snapshot.measurements.add(kCounterSum, static_cast<std::int64_t>(sum));
  snapshot.measurements.add(kWrongValues, wrong);
  snapshot.wrong_bytes += wrong * kAtomicBytes;
}

}  // namespace weft
