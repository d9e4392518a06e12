#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

namespace weft {

/// One rank's unmatched receives and messages. As in MPI, each is matched with the oldest of the
/// others that fits it, and that takes no search.
class MessageMatcher {
 public:
  /// In a receive's envelope, matches every sender or every tag.
  static constexpr std::int64_t kAny = -1;

  struct Envelope {
    std::int64_t sender;
    std::int64_t tag;
  };

  /// The caller's number for a receive or a message.
  using Id = std::size_t;

  // Each returns what it is matched with, or else is kept.
  std::optional<Id> post_receive(Id receive, Envelope wanted);
  std::optional<Id> deliver(Id message, Envelope envelope);

  std::optional<Id> oldest_receive() const;
  std::optional<Id> oldest_message() const;

 private:
  /// Sender, tag and order of coming.
  using Key = std::tuple<std::int64_t, std::int64_t, std::int64_t>;

  struct Letter {
    Id id;
    Envelope envelope;
  };

  std::map<Key, Id> receives_;
  std::map<Key, Letter> messages_;  ///< each under all the envelopes that would match it
  std::int64_t next_order_ = 0;
};

}  // namespace weft
