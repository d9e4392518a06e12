#pragma once

#include <map>
#include <optional>

#include <weft/wire/frame.hpp>

#include "adapter_site.hpp"
#include "frames/streams.hpp"

namespace weft {

/// The connections on which an RTL adapter is the responder. A flow uses one of the design's listed
/// queue pairs until it ends. The next flow on that queue pair continues its PSNs.
class HostRequests {
 public:
  HostRequests(AdapterSite& site, DeliveryObserver& deliveries);

  void open(QueuePairNumber number, const QueuePairOptions& options);
  void set_peer(QueuePairNumber number, QueuePairNumber peer_number);
  void close(QueuePairNumber number);
  bool is_open(QueuePairNumber number) const { return connections_.count(number) != 0; }

  /// Gives a request the design's queue pair number and PSN. Returns false if its flow has ended.
  /// Throws InputError if the design cannot serve the request.
  bool address(RdmaFrame& frame, const Packet& request);
  /// Called when the design has taken the last byte of a request that `address` accepted.
  void on_taken(const InboundFrame& request, Picoseconds now);
  /// Gives a response or a CNP from the design the model's queue pair number and PSN. Returns false
  /// if its flow has ended. Throws TransportBreach.
  bool address(Packet& answer, const RdmaFrame& frame, Picoseconds now);

  bool has_had_any() const { return has_had_any_; }
  /// Returns a request that arrived in order and needs a response, but has had none.
  std::optional<PacketHeaders> unanswered() const;

 private:
  struct Arrival {
    PacketHeaders packet;
    Picoseconds tail_ps;
  };

  struct Connection {
    ServiceType service;
    QueuePairNumber peer_number = 0;  ///< the peer's queue pair number in the model
    std::optional<ListedQueuePair> wire{};
    SourceId group = kNoSource;
    bool moves_bytes = false;
    std::int64_t end_index = 0;       ///< one past the highest packet offered to the design
    std::int64_t taken_index = 0;     ///< the design has taken all packets before this one intact
    std::int64_t expected_index = 0;  ///< the next packet that the design expects in order
    std::int64_t answered_index = 0;  ///< the design has acknowledged all packets before this one
    std::map<std::int64_t, Arrival> unacknowledged{};
    /// Requests that were taken after a gap: from the index of each to the index after its last
    /// PSN.
    std::map<std::int64_t, std::int64_t> taken_early{};
  };

  ListedQueuePair choose_pair(const Packet& request) const;
  void deliver(const Arrival& arrival, Picoseconds now);

  AdapterSite& site_;
  DeliveryObserver& deliveries_;
  std::map<QueuePairNumber, Connection> connections_;
  /// The key is the peer, and the peer's queue pair number in the design's frames.
  std::map<std::pair<HostId, std::uint32_t>, QueuePairNumber> by_peer_;
  std::map<std::uint32_t, std::uint32_t> next_psns_;  ///< of the listed queue pairs, by number
  std::map<QueuePairNumber, PacketHeaders> unanswered_;
  bool has_had_any_ = false;
};

}  // namespace weft
