#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include <weft/journeys/journey.hpp>

#include "port_tracker.hpp"

namespace weft {

/// Returns the key of the queue pair that a packet is addressed to.
inline std::uint64_t receiver_key(const PacketHeaders& packet) {
  return QueuePairEnd{packet.destination, packet.queue_pair}.key();
}

/// Tracks the flows on each connection, so that it can say which flow a packet belongs to. It
/// stores the records of the followed flows.
class ConnectionTracker {
 public:
  /// The flow that a packet belongs to, and the packet's journey if it is recorded.
  struct Attribution {
    Occupant owner{};
    Journey* journey = nullptr;
  };

  ConnectionTracker(std::function<bool(const Flow&)> follows,
                    std::function<bool(std::int64_t)> keeps, std::size_t max_journeys)
      : follows_(std::move(follows)), keeps_(std::move(keeps)), max_journeys_(max_journeys) {}

  /// These two return true if the flow is followed.
  bool on_start(const Flow& flow);
  bool on_finish(const Flow& flow);

  // A watched endpoint calls these.
  void on_append(RequestId request, Picoseconds now) {
    last_append_ = {request, now};
    note_append();
  }
  Attribution on_made(const Connection& end, const PacketHeaders& packet, bool is_repeat,
                      const Sending::Sample& sample);
  void on_change(const Connection& end, const SenderChange& change);
  void on_accepted(const Connection& end, const PacketHeaders& packet);
  void on_round_trip(const Connection& end, std::uint32_t sequence,
                     const Sending::RoundTrip& round_trip);
  void on_close(const Connection& end) {
    connections_.erase(QueuePairEnd{end.host, end.number}.key());
  }

  /// Attributes a packet that no watched endpoint made as data, such as an acknowledgement or a
  /// tree's result.
  Attribution attribute_stray(const PacketHeaders& packet);

  bool keeps_all() const { return !keeps_; }
  bool is_full() const { return journeys_.size() + (keeps_all() ? 0 : values_) >= max_journeys_; }
  const std::map<FlowId, FollowedFlow>& flows() const { return flows_; }
  Bytes delivered_bytes(const Flow& flow) const;

 private:
  /// A flow's state at one end that makes packets for it.
  struct Item {
    Occupant owner;
    Sending* sending = nullptr;  ///< null unless the flow is followed
    bool is_reliable = true;
    bool has_finished = false;
    std::int64_t first_index = 0;  ///< of its first packet, once it has begun
    Bytes delivered_bytes = 0;
    std::optional<std::int64_t> first_made_index{};  ///< a response may not start a message
    /// a multicast's size, since each of its datagrams starts a message
    Bytes multicast_bytes = 0;
  };

  /// One end of a connection. Its flows begin in order.
  struct End {
    std::deque<Item> items{};
    std::size_t begun = 0;
    std::int64_t latest_index = 0;
    SenderChange last_change{};
    std::shared_ptr<std::vector<SenderChange>> changes{};  ///< set while some flow is followed

    Item* item_with(std::uint32_t sequence);
    std::size_t place_of(FlowId flow) const;
    void finish(FlowId flow);
  };

  struct Ends {
    QueuePairEnd far_end{};
    End near{};
    End far{};
    std::vector<FollowedFlow*> followed{};  ///< the followed flows that are open

    Item* item_with(std::uint32_t sequence, bool is_from_near);
  };

  /// Finds an endpoint's connection, and sets `is_near` to say which end it is. Returns null if the
  /// queue pair carries no flow.
  Ends* find(const Connection& end, bool& is_near);
  void note_append();

  std::function<bool(const Flow&)> follows_;
  std::function<bool(std::int64_t)> keeps_;
  std::size_t max_journeys_;
  std::size_t values_ = 0;                               ///< samples and round trips
  std::unordered_map<std::uint64_t, Ends> connections_;  ///< by the near end
  std::map<FlowId, FollowedFlow> flows_;
  std::deque<Journey> journeys_;
  /// The last request that was appended. A host path that takes no time appends it before
  /// `on_start` is called.
  std::pair<RequestId, Picoseconds> last_append_{0, kNever};
  std::unordered_map<RequestId, FollowedFlow*> unappended_;
};

}  // namespace weft
