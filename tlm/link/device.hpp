#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <weft/link/cargo.hpp>
#include <weft/link/port.hpp>

namespace weft {

/// What every device of a fabric is built with. What it refers to must outlive the device.
struct DeviceContext {
  EventWheel& wheel;
  const LinkConfig& link;
  CargoHold& cargo;
  std::uint64_t seed = 0;
};

/// A switch or an adapter: a module with ports, no process, and its events in the shared wheel.
class Device : public EventClient, public sc_core::sc_module {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override;

  PortId port_count() const { return static_cast<PortId>(ports_.size()); }
  Port& port(PortId id) { return *ports_[id]; }
  const Port& port(PortId id) const { return *ports_[id]; }
  EventWheel& wheel() const { return wheel_; }
  const LinkConfig& link() const { return link_; }
  CargoHold& cargo() const { return cargo_; }

  /// Packets on their way in or waiting inside.
  virtual std::int64_t packets_held() const = 0;

 protected:
  Device(const sc_core::sc_module_name& name, const DeviceContext& context,
         const std::vector<PortConfig>& ports);

  /// A packet has been announced; its first and last bits arrive at these times. Returns the slot
  /// in which the device keeps it.
  virtual Slot on_packet(PortId port, const Packet& packet, Picoseconds head_ps,
                         Picoseconds tail_ps) = 0;

  /// The packet announced last on this port is corrupt. Its tail has not arrived.
  virtual void on_abort(PortId port, Slot slot, Picoseconds tail_ps) = 0;

  virtual void on_rate_change(PortId /*port*/, BitsPerSecond /*rate*/) {}

  void prefetch_ports() const { prefetch(ports_.data()); }

  void schedule(Picoseconds time, PortId port, unsigned kind, std::uint32_t argument = 0) {
    wheel_.schedule({time, client_, port, kind, argument});
  }

 private:
  friend class Port;

  void end_of_elaboration() override;

  EventWheel& wheel_;
  const LinkConfig& link_;
  CargoHold& cargo_;
  ClientId client_;
  std::vector<std::unique_ptr<Port>> ports_;
};

/// Gives a block, which is a plain class, a name in the SystemC hierarchy.
template <class Block>
class Named : public Block, public sc_core::sc_object {
 public:
  template <class... Arguments>
  explicit Named(const char* name, Arguments&&... arguments)
      : Block(std::forward<Arguments>(arguments)...), sc_object(name) {}

  const char* kind() const override { return "weft_block"; }
};

/// SystemC searches its lists of objects from the end, so any other order takes quadratic time.
template <class Object>
void destroy_in_reverse(std::vector<std::unique_ptr<Object>>& objects) {
  while (!objects.empty()) objects.pop_back();
}

}  // namespace weft
