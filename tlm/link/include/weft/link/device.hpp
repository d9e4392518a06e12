#pragma once

#include <list>
#include <optional>
#include <vector>

#include <weft/link/device_watcher.hpp>
#include <weft/link/node_module.hpp>
#include <weft/link/port.hpp>

namespace weft {

/// A device that has Weft's ports and no SystemC process: its events are in the scheduler. It gets
/// its ports' events with its own, and passes each to `Port::accept` or `Port::handle`.
class Device : public NodeModule, public Actor, public ReleasedMembers<Device> {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override;

  PortId port_count() const { return port_count_; }
  Port& port(PortId id) { return *ports_[id]; }
  const Port& port(PortId id) const { return *ports_[id]; }
  ActorId actor() const { return actor_; }
  Scheduler& scheduler() const { return scheduler_; }
  const LinkConfig& link() const { return link_; }
  /// A port puts each packet that is announced to it here, and raises kPacketArrives with its slot.
  PacketPool& pool() const { return pool_; }
  PayloadPool& payloads() const { return payloads_; }

  void schedule(Picoseconds time, PortId port, unsigned kind, std::uint32_t argument = 0) {
    scheduler_.schedule({time, actor_, port, kind, argument});
  }

  /// The device has sent on, consumed or dropped a packet that was announced to it.
  void note_packet_gone(std::int64_t count = 1) {
    packets_gone_ += static_cast<std::uint32_t>(count);
  }
  /// Packets on their way in or waiting inside.
  std::int64_t packets_held() const;
  void count_drop(PortId id, const Packet& packet, DropCause cause);

  /// During elaboration. The watcher must outlive the device's last event.
  void set_watcher(DeviceWatcher& watcher);
  /// Null unless it is watched.
  DeviceWatcher* watcher() const { return watcher_; }

  // A derived class adds its own state to these three.
  DeviceSnapshot snapshot(const BlockReport& report) const override;
  Activity activity() const override;
  LaneSnapshot lane_snapshot(PortId id, Lane lane) const override;

  LinkSide sockets(PortId id) final { return port(id).sockets(); }
  Port* find_port(PortId id) final { return &port(id); }

 protected:
  Device(const sc_core::sc_module_name& name, const DeviceContext& context, EventPhase phase,
         const std::vector<PortConfig>& ports);

  /// The packet that is coming in on this port, and was given this slot, is corrupt. Its tail has
  /// not arrived.
  virtual void on_abort(PortId /*port*/, Slot slot) { pool_[slot].packet.is_corrupt = true; }
  virtual void on_rate_change(PortId /*port*/, BitsPerSecond /*rate*/) {}

  /// From the constructor, gives one of its blocks a name in the hierarchy.
  void name_block(const char* name) {
    if (names_blocks_) block_names_.emplace_front(name);
  }

 private:
  friend class Port;

  void end_of_elaboration() override;

  ActorId actor_;
  PortId port_count_;
  bool names_blocks_;
  std::uint32_t packets_gone_ = 0;
  Scheduler& scheduler_;
  const LinkConfig& link_;
  PacketPool& pool_;
  std::vector<std::optional<Port>> ports_;  ///< side by side, though a port cannot be moved
  DeviceWatcher* watcher_ = nullptr;
  PayloadPool& payloads_;
  std::vector<std::int64_t> cnps_dropped_;  ///< by cause; empty if there are none
  std::list<BlockName> block_names_;
};

}  // namespace weft
