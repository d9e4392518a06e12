#include <algorithm>
#include <array>

#include <weft/traffic/detail/message_matcher.hpp>

namespace weft {
namespace {

std::array<MessageMatcher::Envelope, 4> matches_of(MessageMatcher::Envelope sent) {
  return {{sent,
           {sent.sender, MessageMatcher::kAny},
           {MessageMatcher::kAny, sent.tag},
           {MessageMatcher::kAny, MessageMatcher::kAny}}};
}

/// Returns the oldest entry with exactly this envelope, or the map's end.
template <class Map>
auto oldest_under(Map& map, MessageMatcher::Envelope envelope) {
  const auto entry = map.lower_bound({envelope.sender, envelope.tag, 0});
  const bool fits = entry != map.end() && std::get<0>(entry->first) == envelope.sender &&
                    std::get<1>(entry->first) == envelope.tag;
  return fits ? entry : map.end();
}

template <class Entry>
std::int64_t order_of(const Entry& entry) {
  return std::get<2>(entry.first);
}

}  // namespace

std::optional<MessageMatcher::Id> MessageMatcher::post_receive(Id receive, Envelope wanted) {
  const auto oldest = oldest_under(messages_, wanted);
  if (oldest == messages_.end()) {
    receives_.emplace(Key{wanted.sender, wanted.tag, next_order_++}, receive);
    return std::nullopt;
  }
  const PendingMessage pending = oldest->second;
  const std::int64_t order = order_of(*oldest);
  for (const auto [sender, tag] : matches_of(pending.envelope))
    messages_.erase({sender, tag, order});
  return pending.id;
}

std::optional<MessageMatcher::Id> MessageMatcher::deliver(Id message, Envelope envelope) {
  auto oldest = receives_.end();
  for (const Envelope wanted : matches_of(envelope)) {
    const auto entry = oldest_under(receives_, wanted);
    if (entry != receives_.end() &&
        (oldest == receives_.end() || order_of(*entry) < order_of(*oldest)))
      oldest = entry;
  }
  if (oldest != receives_.end()) return receives_.extract(oldest).mapped();
  for (const auto [sender, tag] : matches_of(envelope))
    messages_.emplace(Key{sender, tag, next_order_}, PendingMessage{message, envelope});
  ++next_order_;
  return std::nullopt;
}

std::optional<MessageMatcher::Id> MessageMatcher::oldest_receive() const {
  const auto oldest =
      std::min_element(receives_.begin(), receives_.end(),
                       [](const auto& a, const auto& b) { return order_of(a) < order_of(b); });
  return oldest == receives_.end() ? std::nullopt : std::optional(oldest->second);
}

std::optional<MessageMatcher::Id> MessageMatcher::oldest_message() const {
  const auto oldest = oldest_under(messages_, {kAny, kAny});
  return oldest == messages_.end() ? std::nullopt : std::optional(oldest->second.id);
}

}  // namespace weft
