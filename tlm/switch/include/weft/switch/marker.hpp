#pragma once

#include <cstdint>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/scheme.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Port;
struct EcnConfig;

/// Describes a data packet that is leaving its output queue.
struct MarkRequest {
  const Packet& packet;
  Bytes queue_bytes = 0;  ///< the data that waits behind the packet
  /// True on InfiniBand if the port is short of credits and is not in `switch.fecn.victim_mask`.
  bool is_victim = false;
  PortId egress = 0;
  Lane lane = 0;
  Picoseconds now = 0;
};

/// What a Marker is constructed from.
struct MarkerContext {
  const EcnConfig& config;
  PortId ports;
  std::uint64_t seed;  ///< different for each switch
};

/// Decides which packets get a congestion mark: ECN's CE, or InfiniBand's FECN. Each switch has one
/// marker.
class Marker : public Block {
 public:
  /// Returns true if the packet is to be marked.
  virtual bool should_mark(const MarkRequest& request) = 0;
  /// Lets a marker write more than one bit into the packet, such as telemetry. It is called before
  /// `should_mark`, and must not change the packet's size.
  virtual void annotate(Packet& /*packet*/, const MarkRequest& /*request*/,
                        const Port& /*output*/) {}
};

/// The factory and the timing of a marker. The latency adds to `switch.pipeline.egress_cycles`. The
/// interval is the minimum time between two packets of one port.
using MarkerScheme = TimedScheme<Marker, MarkerContext>;
/// The registry of markers, whose names are the values of `switch.ecn.marker`.
using Markers = Registry<MarkerScheme(const Settings&)>;

}  // namespace weft
