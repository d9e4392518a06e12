#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace weft {

/// The results of a connection's atomics, by packet index. A responder keeps them so that it can
/// answer a repeated request without executing it again.
class AtomicResults {
 public:
  /// Records that an atomic is about to be executed. Results before `done` are freed, since the
  /// requester has received them.
  void begin(std::int64_t index, std::int64_t done) {
    words_.erase(words_.begin(), words_.lower_bound(done));
    words_[index];
  }
  void end(std::int64_t index, std::uint64_t word) {
    if (const auto entry = words_.find(index); entry != words_.end()) entry->second = word;
  }

  bool has(std::int64_t index) const { return words_.count(index) != 0; }
  /// The result of an atomic for which `has` is true. It is unset while the atomic is being
  /// executed.
  std::optional<std::uint64_t> word_of(std::int64_t index) const { return words_.at(index); }

 private:
  std::map<std::int64_t, std::optional<std::uint64_t>> words_;
};

}  // namespace weft
