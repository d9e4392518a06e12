#pragma once

#include <cstdint>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/scheme.hpp>
#include <weft/link/device_snapshot.hpp>
#include <weft/link/tx_scheduler.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

struct LinkConfig;
struct SwitchConfig;

/// What a switch does for its agent.
class AgentOwner {
 public:
  /// The agent has a packet for this port.
  virtual void on_agent_packet(PortId port) = 0;
  /// Asks for a call of `on_timer`. An argument has Event::kArgumentBits.
  virtual void set_agent_timer(Picoseconds time, PortId port, std::uint32_t argument) = 0;

 protected:
  ~AgentOwner() = default;
};

/// All of it outlives the agent.
struct AgentContext {
  AgentOwner& owner;
  const SwitchConfig& config;
  const LinkConfig& link;
  PayloadPool& payloads;
  PortId ports;
};

/// An internal port of a switch, which consumes and makes packets. One for the agent is admitted
/// and parsed like any other, and keeps its cells and credits until it is whole. The agent's own
/// packets take turns at a port with those of its output queue, and take no buffer memory.
class SwitchAgent : public Block {
 public:
  /// Asked of each packet that comes in, before it is routed.
  virtual bool claims(const Packet& packet) const = 0;
  virtual void receive(Packet packet, PortId port, Picoseconds now) = 0;
  virtual void on_timer(PortId /*port*/, std::uint32_t /*argument*/, Picoseconds /*now*/) {}

  /// The lanes in which it has a packet for a port.
  virtual LaneMask waiting(PortId port) const = 0;
  virtual HeadPacket head(PortId port, Lane lane) const = 0;
  virtual Packet emit(PortId port, Lane lane, Picoseconds now) = 0;

  /// For the bottleneck, if it has a transport of its own.
  virtual SenderSnapshot sender() const { return {}; }
};

struct AgentTraits {
  /// It is a ReductionEngine, which the aggregation manager can give trees. It is then made only
  /// for its first tree, so a switch with none pays nothing for it.
  bool reduces = false;
};

using AgentScheme = Scheme<SwitchAgent, AgentContext>;
/// The values of `switch.agent`.
using SwitchAgents = Registry<AgentScheme(const Settings&), AgentTraits>;

}  // namespace weft
