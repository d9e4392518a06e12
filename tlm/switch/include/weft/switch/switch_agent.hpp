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

/// The services that a switch offers to its agent.
class AgentOwner {
 public:
  /// Notifies the switch that the agent has a packet to send on this port.
  virtual void on_agent_packet(PortId port) = 0;
  /// Schedules a call of SwitchAgent::on_timer. The argument must fit in Event::kArgumentBits bits.
  virtual void set_agent_timer(Picoseconds time, PortId port, std::uint32_t argument) = 0;

 protected:
  ~AgentOwner() = default;
};

/// What a SwitchAgent is constructed from. Everything here outlives the agent.
struct AgentContext {
  AgentOwner& owner;
  const SwitchConfig& config;
  const LinkConfig& link;
  PayloadPool& payloads;
  PortId ports;
};

/// A block on a switch's internal port, which consumes packets and makes new ones.
///
/// A packet for the agent is admitted and parsed like any other. It keeps its cells and credits
/// until its tail has arrived. The agent's own packets use no buffer memory. At each port, they
/// alternate with the packets of the output queue.
class SwitchAgent : public Block {
 public:
  /// Returns true if a packet is for the agent. It is called for each arriving packet, before
  /// routing.
  virtual bool claims(const Packet& packet) const = 0;
  /// Takes a packet that the agent has claimed, once the whole packet has arrived by `port`.
  virtual void receive(Packet packet, PortId port, Picoseconds now) = 0;
  /// Called at a time that the agent has asked for with AgentOwner::set_agent_timer.
  virtual void on_timer(PortId /*port*/, std::uint32_t /*argument*/, Picoseconds /*now*/) {}

  /// Returns the lanes in which the agent has a packet for a port.
  virtual LaneMask waiting(PortId port) const = 0;
  /// Describes the packet that `emit` would return, for the port's scheduler.
  virtual HeadPacket head(PortId port, Lane lane) const = 0;
  /// Returns the agent's next packet for a port and lane, which the port sends at once.
  virtual Packet emit(PortId port, Lane lane, Picoseconds now) = 0;

  /// Returns the agent's counters as a sender, if it has its own transport. The bottleneck analysis
  /// reads them.
  virtual SenderSnapshot sender() const { return {}; }
};

/// The properties that an agent declares when it registers.
struct AgentTraits {
  /// The agent is a ReductionEngine, to which the aggregation manager can give trees. Such an agent
  /// is constructed only when it gets its first tree, so a switch without trees pays nothing for
  /// it.
  bool reduces = false;
};

/// The factory of an agent.
using AgentScheme = Scheme<SwitchAgent, AgentContext>;
/// The registry of agents, whose names are the values of `switch.agent`.
using SwitchAgents = Registry<AgentScheme(const Settings&), AgentTraits>;

}  // namespace weft
