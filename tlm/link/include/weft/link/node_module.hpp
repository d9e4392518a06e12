#pragma once

#include <systemc>

#include <weft/base/measurements.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/link/device_snapshot.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/protocol.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

class Port;

/// The context from which every device of a partition is constructed. Everything that it refers to
/// must outlive the device.
struct DeviceContext {
  Scheduler& scheduler;
  const LinkConfig& link;
  PacketPool& packets;
  PayloadPool& payloads;
  std::uint64_t seed = 0;
  /// The device's number among the hosts, or among the switches. It orders the device's events
  /// within an instant.
  std::optional<std::uint32_t> number{};
  /// If false, the device's ports and blocks are left out of SystemC's hierarchy, which saves most
  /// of the time and memory of construction. A port's sockets are then created only on request.
  bool names_blocks = true;
};

/// The interface of a host or a switch in a fabric: a module with link sockets that can report what
/// it has done. Your own model may use any SystemC behind the sockets, or may derive from Device.
class NodeModule : public sc_core::sc_module {
 public:
  /// The sockets of one port.
  virtual LinkSide sockets(PortId port) = 0;

  /// The node's state now, with one PortSnapshot per link. The node's own counters and resources go
  /// to `report`.
  virtual DeviceSnapshot snapshot(const BlockReport& report) const = 0;
  /// Whether the node is making progress.
  virtual Activity activity() const = 0;

  /// The state of the node's packet memory, for traces.
  virtual BufferSnapshot buffer_snapshot() const { return {}; }
  /// The `held_bytes` of `buffer_snapshot`. It is read often from every switch, so override it if
  /// there is a faster way.
  virtual Bytes held_bytes() const { return buffer_snapshot().held_bytes; }
  /// The state of one lane of one port, for traces.
  virtual LaneSnapshot lane_snapshot(PortId /*port*/, Lane /*lane*/) const { return {}; }

  /// The Port behind a port's sockets, or null if the node does not use Weft's Port there. Link
  /// faults need a Port.
  virtual Port* find_port(PortId /*port*/) { return nullptr; }

 protected:
  explicit NodeModule(const sc_core::sc_module_name& name) : sc_module(name) {}
};

/// Gives a block, which is a plain class, a name in the SystemC hierarchy.
class BlockName final : public sc_core::sc_object {
 public:
  explicit BlockName(const char* name) : sc_object(name) {}
  const char* kind() const override { return "weft_block"; }
};

/// Destroys SystemC objects, last first. SystemC searches its lists of objects from the end, so any
/// other order takes quadratic time.
template <class Owner>
void destroy_in_reverse(std::vector<Owner>& objects) {
  while (!objects.empty()) objects.pop_back();
}

}  // namespace weft
