#pragma once

#include <deque>
#include <map>
#include <optional>

#include <weft/wire/frame.hpp>

#include "adapter_site.hpp"

namespace weft {

/// The connections on which an RTL adapter is the requester. The first request on a connection
/// opens a queue pair at the peer, as a connection manager would have done beforehand.
class DesignRequests final : private QueuePairListener {
 public:
  explicit DesignRequests(AdapterSite& site) : site_(site) {}

  /// Gives a request from the design the model's queue pair number and PSN, and its offset in its
  /// message. Throws TransportBreach.
  void address(Packet& request, const RdmaFrame& frame);
  /// Gives a response or a CNP the design's queue pair number and PSN. Returns false if it belongs
  /// to no connection.
  bool address(RdmaFrame& frame, const Packet& answer);

  bool has_any() const { return !connections_.empty(); }

 private:
  struct Message {
    MessageHeader header;
    Bytes packet_bytes;
  };

  struct Connection {
    ListedQueuePair wire;
    QueuePairNumber peer_number;  ///< the peer's queue pair number in the model
    std::int64_t last_index = 0;
    std::int64_t sends = 0;
    std::int64_t last_start = -1;
    std::map<std::int64_t, Message> messages{};  ///< by the index of each message's first packet
  };

  void on_completion(const Completion& /*completion*/, Picoseconds /*now*/) override {}

  Connection& connection_for(const Packet& request, const RdmaFrame& frame);
  static void place_in_message(Connection& connection, Packet& request, const RdmaFrame& frame);

  AdapterSite& site_;
  std::optional<SourceId> group_;
  std::deque<Connection> connections_;  ///< indexed by the model's queue pair number at this end
  std::map<std::pair<HostId, std::uint32_t>, Connection*> by_peer_;
};

}  // namespace weft
