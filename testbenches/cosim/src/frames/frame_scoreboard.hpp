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

/// Follows each frame through a design that forwards frames. It fails the instance if a frame is
/// lost, repeated, changed, reordered or misrouted, unless the table's `allow` key permits that.
///
/// A frame is recognised by its headers, without the bits that forwarding may change. On RoCEv2,
/// each frame also has a serial number in the IP header's identification field. On InfiniBand,
/// frames of different flows may have the same headers. They are called twins, and either may stand
/// for the other.
class FrameScoreboard {
 public:
  /// `on_lost` is called for each frame that the design drops or loses.
  FrameScoreboard(FrameUnit& unit, const LinkConfig& link, PayloadPool& payloads,
                  std::function<void(const InboundFrame&, DropCause)> on_lost);

  /// Encodes a frame that is about to go in, and starts to follow it. Its exits must be set.
  void enter(const FramePtr& frame);
  /// True if the frame is inside the design, and has not begun to come out.
  bool is_waiting(const InboundFrame& frame) const;
  /// These record the design's verdict on a waiting frame: it was dropped, or trimmed to `packet`.
  void drop(const InboundFrame& frame, DropCause cause);
  void expect_trimmed(const FramePtr& frame, Packet packet);
  /// Returns the packet of a frame whose headers have come out, if it may cut through. That needs
  /// the frame to be identified for certain, and its bytes to keep up with `rate`.
  std::optional<Packet> foresee(PortId port, const Octets& headers, BitsPerSecond rate);
  /// Checks a whole frame that has come out, and decides what becomes of it.
  Departure judge(PortId port, const OutboundBytes& out);
  /// Treats as lost the frames that began to go in by `cycle`. Returns false, and keeps them, if
  /// loss is not allowed and no frame has ever come out.
  bool give_up_until(std::int64_t cycle);

  std::int64_t frames_inside() const { return static_cast<std::int64_t>(inside_.size()); }
  /// Returns the frames inside that are whole and not corrupt, oldest first. A frame on which the
  /// design broke a rule is still among them.
  std::vector<FramePtr> frames_owed() const;
  /// The bytes of the frames inside whose first exit is this port.
  Bytes bytes_bound_for(PortId port) const { return bytes_bound_[port]; }

 private:
  using Serial = std::int64_t;
  /// A frame's ingress, lane, source and destination.
  using FlowKey = std::tuple<PortId, Lane, HostId, HostId>;

  struct Entry {
    FramePtr frame;
    std::string key;
    std::optional<PortId> foreseen_at{};
    bool has_twin = false;
  };
  using Inside = std::map<Serial, Entry>;

  /// A frame that has come out or was lost. It holds no payload block, which the audit would report
  /// as a leak.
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
  /// Returns the first byte that differs in a bit that forwarding may not change.
  std::optional<std::size_t> first_change(const Octets& before, const Octets& after) const;
  Inside::iterator find_by_headers(const Octets& octets);
  Inside::iterator find_changed(PortId port, const OutboundBytes& out, Inside::iterator by_headers);

  Departure pass(Inside::iterator entry, PortId port, const OutboundBytes& out);
  Departure judge_bytes(const InboundFrame& in, PortId port, const OutboundBytes& out);
  Departure judge_undecodable(const InboundFrame& in, PortId port, const Octets& octets);
  /// Says how `octets` differ from the frame that went in, without decoding them. Empty if they do
  /// not.
  std::string describe_change(const InboundFrame& in, const Octets& octets) const;
  Departure as_changed(const InboundFrame& in, const RdmaFrame& frame);
  Departure as_copy(const Past& past, PortId port, const OutboundBytes& out);
  Departure as_made(const OutboundBytes& out);
  void check_order(Inside::iterator entry, PortId port);
  void lose(Inside::iterator entry);
  Past past_of(Inside::iterator entry, bool was_lost) const;
  void retire(Inside::iterator entry, bool was_lost);

  std::string describe(const InboundFrame& frame) const;
  /// Returns the `allow` word for a misrouted frame. It is null in a link, where nothing allows
  /// that.
  const char* flooding_word() const;
  /// Fails the instance. `allowance` is the `allow` word that would permit the problem, or null.
  void breach(PortId port, const std::string& problem, const char* allowance);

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
