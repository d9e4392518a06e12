#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

#include "frame_packets.hpp"
#include "frame_unit.hpp"

namespace weft {

/// Follows each frame through a design that forwards them, and fails the instance if one is lost,
/// repeated, changed, reordered or misrouted, unless that is allowed.
///
/// A frame is known by its headers, less the bits that forwarding may change. On RoCEv2 each is
/// numbered in the IP header's identification. On InfiniBand two may be alike, and either then
/// stands for the other.
class FrameScoreboard {
 public:
  /// `on_lost` is told of each frame that is given up.
  FrameScoreboard(FrameUnit& unit, const LinkConfig& link, PayloadPool& payloads,
                  std::function<void(const InboundFrame&, DropCause)> on_lost);

  /// Gives a frame its octets. It must have its exits.
  void enter(const FramePtr& frame);
  /// True if it is inside, and has not begun to come out.
  bool is_waiting(const InboundFrame& frame) const;
  /// The design says that it has dropped such a frame, or trimmed it to this packet.
  void drop(const InboundFrame& frame, DropCause cause);
  void expect_trimmed(const FramePtr& frame, Packet packet);
  /// The packet that these headers begin, if nothing but a breach can make it another, and its
  /// bytes can keep up with that rate.
  std::optional<Packet> foresee(PortId port, const Octets& headers, BitsPerSecond rate);
  Departure judge(PortId port, const OutboundBytes& out);
  /// The frames that began to go in by this cycle will not come out. Returns false, and keeps them,
  /// if that is not allowed and none has ever come out.
  bool give_up_until(std::int64_t cycle);

  std::int64_t frames_inside() const { return static_cast<std::int64_t>(inside_.size()); }
  /// Those of them that are whole and sound, oldest first. A breach leaves its frame among them.
  std::vector<FramePtr> frames_owed() const;
  /// Of the frames inside whose first exit is this.
  Bytes bytes_bound_for(PortId port) const { return bytes_bound_[port]; }

 private:
  using Serial = std::int64_t;
  /// Its ingress, lane, source and destination.
  using FlowKey = std::tuple<PortId, Lane, HostId, HostId>;

  struct Entry {
    FramePtr frame;
    std::string key;
    std::optional<PortId> foreseen_at{};
    bool has_twin = false;
  };
  using Inside = std::map<Serial, Entry>;

  /// A frame that has left or was given up. It holds no payload, which the audit would find.
  struct Past {
    PacketHeaders headers;
    std::optional<MessageHeader> message;
    std::vector<PortId> exits;
    Serial serial;
    bool was_lost;
  };

  static FlowKey flow_of(const InboundFrame& frame);
  void add(const FramePtr& frame);
  void remove(Inside::iterator entry);
  std::string key_of(const Octets& octets) const;
  /// The first byte that differs in a bit that forwarding may not change.
  std::optional<std::size_t> first_change(const Octets& before, const Octets& after) const;
  Inside::iterator find_by_headers(const Octets& octets);
  Inside::iterator find_changed(PortId port, const OutboundBytes& out, Inside::iterator by_headers);

  Departure pass(Inside::iterator entry, PortId port, const OutboundBytes& out);
  Departure judge_bytes(const InboundFrame& in, PortId port, const OutboundBytes& out);
  Departure judge_undecodable(const InboundFrame& in, PortId port, const Octets& octets);
  /// What is wrong with these bytes for that frame, as far as can be told without decoding them.
  std::string describe_change(const InboundFrame& in, const Octets& octets) const;
  Departure as_changed(const InboundFrame& in, const RdmaFrame& frame);
  Departure as_copy(const Past& past, PortId port, const OutboundBytes& out);
  Departure as_made(const OutboundBytes& out);
  void check_order(Inside::iterator entry, PortId port);
  void lose(Inside::iterator entry);
  Past past_of(Inside::iterator entry, bool was_lost) const;
  void retire(Inside::iterator entry, bool was_lost);

  std::string describe(const InboundFrame& frame) const;
  /// Null in a link, where nothing allows a frame out of the wrong side.
  const char* flooding_word() const;
  /// `allowance` is the word that would allow it, or null.
  void breach(PortId port, const std::string& fault, const char* allowance);

  FrameUnit& unit_;
  const Allowances& allowed_;
  const LinkConfig& link_;
  PayloadPool& payloads_;
  std::function<void(const InboundFrame&, DropCause)> on_lost_;
  Octets forwardable_;
  Serial last_serial_ = 0;
  std::int64_t frames_passed_ = 0;
  Inside inside_;
  std::set<std::pair<std::string, Serial>> by_key_;
  std::set<std::pair<FlowKey, Serial>> by_flow_;
  std::map<std::pair<FlowKey, PortId>, Serial> last_out_;
  std::unordered_map<std::string, Past> history_;
  std::deque<std::pair<std::string, Serial>> history_order_;
  std::vector<Bytes> bytes_bound_;
};

}  // namespace weft
