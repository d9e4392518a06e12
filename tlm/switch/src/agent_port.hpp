#pragma once

#include <memory>
#include <vector>

#include <weft/switch/switch_agent.hpp>
#include <weft/switch/switch_shell.hpp>

namespace weft {

/// Connects a switch to its agent. It counts the agent's packets, and shares each port between the
/// agent and the output queues.
class AgentPort final : private AgentOwner {
 public:
  /// The shell must outlive this object.
  explicit AgentPort(SwitchShell& shell);

  SwitchAgent& agent() const { return *agent_; }

  void receive(Packet packet, PortId ingress, Picoseconds now);
  /// Returns the lanes of a port in which the agent sends next. `waiting` has the lanes in which
  /// the agent has a packet, and `backlog` has the lanes in which an output queue has one.
  LaneMask lanes_won(PortId egress, LaneMask waiting, LaneMask backlog) const {
    return without(waiting, backlog & went_last_[egress]);
  }
  void note_queue_went(PortId egress, Lane lane) {
    went_last_[egress] = without(went_last_[egress], lane_bit(lane));
  }
  Packet emit(PortId egress, Lane lane, Picoseconds now);
  void add_to(DeviceSnapshot& snapshot, const BlockReport& report) const;

 private:
  void on_agent_packet(PortId port) override { shell_.activate(port); }
  void set_agent_timer(Picoseconds time, PortId port, std::uint32_t argument) override {
    shell_.schedule(time, port, kAgentDue, argument);
  }

  SwitchShell& shell_;
  std::vector<LaneMask> went_last_;  ///< by port: the lanes in which the agent sent last
  PacketAccount packets_;
  std::unique_ptr<SwitchAgent> agent_;
};

}  // namespace weft
