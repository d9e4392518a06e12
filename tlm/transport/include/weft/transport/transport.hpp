#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <weft/base/measurements.hpp>
#include <weft/base/parameter.hpp>
#include <weft/base/scheme.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/transport/endpoint.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// The counters of an adapter's transport, which the adapter reports.
struct TransportCounters {
  std::int64_t retransmits = 0;
  std::int64_t timeouts = 0;
  std::int64_t not_ready_naks = 0;      ///< RNR NAKs that caused a wait
  std::int64_t congestion_notices = 0;  ///< CNPs that were sent
  /// The maximum number of packets that were made for one aggregation tree and not yet answered.
  std::int64_t most_operands_ahead = 0;
  Stopwatch at_read_limit;  ///< runs while a read waits for an earlier read to end
};

// These counters are declared here because reduction engines add to them too.
extern const Counter kRetransmitCounter;
extern const Counter kTimeoutCounter;
extern const Counter kDiscardCounter;

/// The services that an adapter provides to its transport as a whole.
class TransportOwner {
 public:
  /// The owner of an open queue pair, or null if no such queue pair is open.
  virtual EndpointOwner* find_queue_pair(QueuePairNumber number) = 0;
  /// Schedules a call of TransportLayer::on_timer.
  virtual void wake_transport(Picoseconds time) = 0;
  /// The total rate of the adapter's ports that are up.
  virtual BitsPerSecond working_rate() const = 0;
  /// The fraction of the receive buffer that a priority has filled, from 0 to 1.
  virtual double receive_fill(Priority priority) const = 0;

 protected:
  ~TransportOwner() = default;
};

/// The context from which an adapter's transport is constructed. Everything in it outlives the
/// transport.
struct TransportContext {
  TransportOwner& adapter;
  const Framing& framing;
  const ReliabilityConfig& reliability;
  PayloadPool& payloads;
  TransportCounters& counters;
  BitsPerSecond line_rate;  ///< the rate of the adapter's fastest port
  std::uint64_t seed;       ///< different for each host
  /// The rate that an endpoint with `may_spread_packets` can reach. With `hca.spread = "packet"` it
  /// is the sum over all ports.
  BitsPerSecond spread_rate = line_rate;
  // The next two are as in ControlContext. `host_bytes` is for `spread_rate`.
  Picoseconds base_round_trip_ps = 0;
  Bytes host_bytes = 0;

  /// The context for one connection's congestion control.
  ControlContext control_context(bool may_spread, Bytes packet_bytes) const {
    const BitsPerSecond rate = may_spread ? spread_rate : line_rate;
    return {rate, base_round_trip_ps, packet_bytes, reliability.ack_every * packet_bytes,
            scale(host_bytes, rate, spread_rate)};
  }
};

/// One adapter's transport. It makes the endpoints, and keeps the state that they share.
class TransportLayer : public Block {
 public:
  /// Makes a queue pair's endpoint. The owner and the options outlive the endpoint. The
  /// connection's peer is set before the first packet.
  virtual std::unique_ptr<Endpoint> make_endpoint(EndpointOwner& owner,
                                                  const QueuePairOptions& options) = 0;

  virtual void on_timer(Picoseconds /*now*/) {}
};

/// A transport whose endpoints share nothing, and are constructed from (context, owner).
template <class OwnEndpoint>
class PlainTransport final : public TransportLayer {
 public:
  explicit PlainTransport(const TransportContext& context) : context_(context) {}

  std::unique_ptr<Endpoint> make_endpoint(EndpointOwner& owner,
                                          const QueuePairOptions& /*options*/) override {
    return std::make_unique<OwnEndpoint>(context_, owner);
  }

 private:
  TransportContext context_;
};

/// The wire format of a transport over UDP whose headers depend on the kind of packet.
struct TransportWire {
  HeaderSizes sizes{};
  std::uint16_t udp_port = 0;
  /// Encodes everything after a packet's UDP header, for captures. For a trimmed packet it returns
  /// the bytes from before the trim.
  std::function<std::vector<std::uint8_t>(const Packet&)> encode{};
};

/// What other layers need to know about a transport.
struct TransportTraits {
  /// If set, the header size of every packet, which replaces RDMA's transport headers and ICRC.
  std::optional<Bytes> header_bytes{};
  /// Throws ValueError for a message that the transport cannot carry. If empty, it carries every
  /// message.
  std::function<void(const Message&)> check{};
  /// The transport can communicate with reduction engines, and so can take part in aggregation
  /// trees.
  bool joins_trees = false;
  /// The transport obeys `hca.congestion`, `hca.paths` and the keys of ReliabilityConfig.
  bool has_rdma_keys = false;
  /// The transport supports DeliveryMode. The mode then decides the recovery, instead of
  /// `hca.recovery`.
  bool has_delivery_modes = false;
  /// If set, gives the wire format, and is used instead of `header_bytes`.
  std::function<TransportWire(const Settings&)> wire{};
  /// The transport makes endpoints for queue pairs with `is_multicast`.
  bool multicasts = false;
  /// The transport executes a request's `atomic`. If false, atomics are refused.
  bool has_atomics = false;
};

/// The factory of a transport.
using TransportScheme = Scheme<TransportLayer, TransportContext>;

/// The registry of transports. Its names are the values of `hca.transport`.
using Transports = Registry<TransportScheme(const Settings&), TransportTraits>;

/// The value of `hca.transport`.
std::string transport_in(const Settings& settings);

/// The framing that results from the protocol, the transport and its congestion control.
Framing framing_in(const Settings& settings);

/// A condition for keys that apply only to a transport with `has_rdma_keys`.
Condition transport_has_rdma_keys();

}  // namespace weft
