#pragma once

#include <list>
#include <optional>
#include <vector>

#include <weft/link/device_watcher.hpp>
#include <weft/link/node_module.hpp>
#include <weft/link/port.hpp>

namespace weft {

/// The base of a switch or an adapter that uses Weft's ports. It has no SystemC process: its events
/// are in the scheduler. It receives its ports' events together with its own, and must pass each
/// port event to `Port::accept` or `Port::handle`.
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
  /// The pool of descriptors. A port stores each announced packet here, and raises kPacketArrives
  /// with the slot as its argument.
  PacketPool& pool() const { return pool_; }
  PayloadPool& payloads() const { return payloads_; }

  /// Schedules an event for this device.
  void schedule(Picoseconds time, PortId port, unsigned kind, std::uint32_t argument = 0) {
    scheduler_.schedule({time, actor_, port, kind, argument});
  }

  /// Call this when the device has forwarded, consumed or dropped a packet that was announced to
  /// it.
  void note_packet_gone(std::int64_t count = 1) {
    packets_gone_ += static_cast<std::uint32_t>(count);
  }
  /// The number of packets that are on their way to the device or waiting inside it.
  std::int64_t packets_held() const;
  /// Counts a dropped packet at a port, and notifies the watcher.
  void count_drop(PortId id, const Packet& packet, DropCause cause);

  /// Attaches a watcher. Call it during elaboration. The watcher must outlive the device's last
  /// event.
  void set_watcher(DeviceWatcher& watcher);
  /// Null unless a watcher is attached.
  DeviceWatcher* watcher() const { return watcher_; }

  // A derived class overrides these three to add its own state.
  DeviceSnapshot snapshot(const BlockReport& report) const override;
  Activity activity() const override;
  LaneSnapshot lane_snapshot(PortId id, Lane lane) const override;

  LinkSide sockets(PortId id) final { return port(id).sockets(); }
  Port* find_port(PortId id) final { return &port(id); }

 protected:
  Device(const sc_core::sc_module_name& name, const DeviceContext& context, EventPhase phase,
         const std::vector<PortConfig>& ports);

  /// Called when the packet in `slot`, which is arriving on `port`, turns out to be corrupt. Its
  /// tail has not yet arrived.
  virtual void on_abort(PortId /*port*/, Slot slot) { pool_[slot].packet.is_corrupt = true; }
  /// Called when a fault changes a port's rate.
  virtual void on_rate_change(PortId /*port*/, BitsPerSecond /*rate*/) {}

  /// Gives one of the device's blocks a name in the SystemC hierarchy. Call it from the
  /// constructor.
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
  /// optional, since a Port cannot be moved into a vector
  std::vector<std::optional<Port>> ports_;
  DeviceWatcher* watcher_ = nullptr;
  PayloadPool& payloads_;
  std::vector<std::int64_t> cnps_dropped_;  ///< by cause; empty if there are none
  std::list<BlockName> block_names_;
};

}  // namespace weft
