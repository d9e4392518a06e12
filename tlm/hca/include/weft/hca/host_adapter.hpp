#pragma once

#include <weft/transport/endpoint.hpp>

namespace weft {

/// Measures what an adapter receives.
class DeliveryObserver {
 public:
  virtual ~DeliveryObserver() = default;

  /// A data packet, whose last bit came in at `arrived_ps`, has been accepted and written out.
  virtual void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) = 0;
};

/// What a host's software needs of its adapter. A Device that stands for a host derives from this
/// too, if it is to carry a scenario's messages.
class HostAdapter {
 public:
  /// It must keep to the number and the entropy in the options, where they are set.
  virtual QueuePairNumber open(const QueuePairOptions& options) = 0;
  /// Says where a queue pair's packets go. As with a connection manager, this takes no packets.
  virtual void set_peer(QueuePairNumber number, HostId peer, QueuePairNumber peer_number) = 0;

  /// Its outstanding requests are forgotten. One that fails is closed, after they are flushed.
  virtual void close(QueuePairNumber number) = 0;
  virtual bool is_open(QueuePairNumber number) const = 0;

  /// The host's software starts to post a request now.
  virtual void post(QueuePairNumber number, WorkRequest work) = 0;

  /// The addressing that a queue pair gives its packets.
  virtual Packet header_of(QueuePairNumber number) const = 0;

  /// Of a request that has not completed. Unset if its queue pair is closed, or none is kept.
  virtual std::optional<SendTally> tally_of(QueuePairNumber /*number*/,
                                            RequestId /*request*/) const {
    return std::nullopt;
  }

  /// True while the host has a completion still to see.
  virtual bool has_reports() const = 0;

  /// What PortReach says of this host may have changed.
  virtual void on_paths_change() {}

 protected:
  ~HostAdapter() = default;
};

}  // namespace weft
