#pragma once

#include <cstdint>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/scheme.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Port;
struct EcnConfig;

/// A data packet that is leaving its queue.
struct MarkRequest {
  const Packet& packet;
  Bytes queue_bytes = 0;  ///< what waits behind it
  /// On InfiniBand: its port is short of credits, and `switch.fecn.victim_mask` leaves it out.
  bool is_victim = false;
  PortId egress = 0;
  Lane lane = 0;
  Picoseconds now = 0;
};

struct MarkerContext {
  const EcnConfig& config;
  PortId ports;
  std::uint64_t seed;  ///< different for each switch
};

/// Decides which packets get ECN's CE, or InfiniBand's FECN. Each switch has one.
class Marker : public Block {
 public:
  virtual bool should_mark(const MarkRequest& request) = 0;
  /// Comes first, for a marker that tells more than one bit. It must not change the packet's size.
  virtual void annotate(Packet& /*packet*/, const MarkRequest& /*request*/,
                        const Port& /*output*/) {}
};

/// Its latency adds to `switch.pipeline.egress_cycles`, and its interval passes between a port's
/// packets.
using MarkerScheme = TimedScheme<Marker, MarkerContext>;
/// The values of `switch.ecn.marker`.
using Markers = Registry<MarkerScheme(const Settings&)>;

}  // namespace weft
