#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

namespace weft {

/// Matches one rank's receives with the messages that reach it. As in MPI, a receive gets the
/// oldest message that fits, and a message gets the oldest receive that fits. Neither needs a
/// linear search.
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

  // Each of these returns the match. If there is none, the receive or the message is kept for
  // later.
  std::optional<Id> post_receive(Id receive, Envelope wanted);
  std::optional<Id> deliver(Id message, Envelope envelope);

  std::optional<Id> oldest_receive() const;
  std::optional<Id> oldest_message() const;

 private:
  /// The sender, the tag and the order of arrival.
  using Key = std::tuple<std::int64_t, std::int64_t, std::int64_t>;

  struct PendingMessage {
    Id id;
    Envelope envelope;
  };

  std::map<Key, Id> receives_;
  /// Each message is listed under every envelope that would match it.
  std::map<Key, PendingMessage> messages_;
  std::int64_t next_order_ = 0;
};

}  // namespace weft
