#pragma once

#include <weft/transport/endpoint.hpp>

namespace weft {

/// Observes the data that an adapter receives, in order to measure it.
class DeliveryObserver {
 public:
  virtual ~DeliveryObserver() = default;

  /// Called when a data packet has been accepted and written to memory. Its last bit arrived at
  /// `arrived_ps`.
  virtual void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) = 0;
};

/// The interface through which a host's software uses its adapter. A Device that models a host must
/// also derive from this class if it is to carry a scenario's messages.
class HostAdapter {
 public:
  /// Opens a queue pair, and returns its number. The adapter must use the number and the entropy in
  /// the options, where they are set.
  virtual QueuePairNumber open(const QueuePairOptions& options) = 0;
  /// Connects a queue pair to its peer. As with an out-of-band connection manager, no packets are
  /// sent.
  virtual void set_peer(QueuePairNumber number, HostId peer, QueuePairNumber peer_number) = 0;

  /// Closes a queue pair, and drops its outstanding requests without completions. A queue pair that
  /// fails closes itself, after it has flushed its requests.
  virtual void close(QueuePairNumber number) = 0;
  virtual bool is_open(QueuePairNumber number) const = 0;

  /// Posts a request. The host's software starts on it now.
  virtual void post(QueuePairNumber number, WorkRequest work) = 0;

  /// Returns a packet that has only the addresses which a queue pair gives its packets.
  virtual Packet header_of(QueuePairNumber number) const = 0;

  /// Returns the retransmissions and the throttled time of a request that has not completed.
  /// Returns no value if the queue pair is closed, or if the adapter does not track them.
  virtual std::optional<SendTally> tally_of(QueuePairNumber /*number*/,
                                            RequestId /*request*/) const {
    return std::nullopt;
  }

  /// True while some completion has not yet been delivered to the host.
  virtual bool has_reports() const = 0;

  /// Called when the answers of PortReach for this host may have changed.
  virtual void on_paths_change() {}

 protected:
  ~HostAdapter() = default;
};

}  // namespace weft
