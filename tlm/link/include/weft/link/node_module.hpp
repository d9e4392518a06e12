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

/// What every device of a partition is built with. What it refers to must outlive the device.
struct DeviceContext {
  Scheduler& scheduler;
  const LinkConfig& link;
  PacketPool& packets;
  PayloadPool& payloads;
  std::uint64_t seed = 0;
  /// The device's number among the hosts, or among the switches, which orders its events.
  std::optional<std::uint32_t> number{};
  /// False keeps its ports and blocks out of SystemC's hierarchy, which is most of the time and
  /// memory that it takes to build. A port then has sockets only if they are asked for.
  bool names_blocks = true;
};

/// A node of a fabric, as the fabric sees it: a module with link sockets, which can say what it has
/// done. A model of your own may use any SystemC behind them, or derive from Device.
class NodeModule : public sc_core::sc_module {
 public:
  virtual LinkSide sockets(PortId port) = 0;

  /// Fills in a port for each of its links. Its own counters and resources go to `report`.
  virtual DeviceSnapshot snapshot(const BlockReport& report) const = 0;
  virtual Activity activity() const = 0;

  virtual BufferSnapshot buffer_snapshot() const { return {}; }
  /// Of that snapshot. Every switch is asked for it often, so a quicker way is worth having.
  virtual Bytes held_bytes() const { return buffer_snapshot().held_bytes; }
  virtual LaneSnapshot lane_snapshot(PortId /*port*/, Lane /*lane*/) const { return {}; }

  /// Null unless it has Weft's own MAC there, which faults of links need.
  virtual Port* find_port(PortId /*port*/) { return nullptr; }

 protected:
  explicit NodeModule(const sc_core::sc_module_name& name) : sc_module(name) {}
};

/// Names a block, which is a plain class, in the SystemC hierarchy.
class BlockName final : public sc_core::sc_object {
 public:
  explicit BlockName(const char* name) : sc_object(name) {}
  const char* kind() const override { return "weft_block"; }
};

/// SystemC searches its lists of objects from the end, so any other order takes quadratic time.
template <class Owner>
void destroy_in_reverse(std::vector<Owner>& objects) {
  while (!objects.empty()) objects.pop_back();
}

}  // namespace weft
