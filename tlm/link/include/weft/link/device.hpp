#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <weft/link/port.hpp>
#include <weft/wire/payload.hpp>

namespace weft {

/// What every device of a fabric is built with. What it refers to must outlive the device.
struct DeviceContext {
  EventWheel& wheel;
  const LinkConfig& link;
  PacketPool& packets;
  PayloadPool& cargo;
  std::uint64_t seed = 0;
};

/// A switch or an adapter: a module with ports, no process, and its events in the shared wheel.
class Device : public sc_core::sc_module, public EventClient {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override;

  PortId port_count() const { return port_count_; }
  ClientId client() const { return client_; }
  Port& port(PortId id) { return *ports_[id]; }
  const Port& port(PortId id) const { return *ports_[id]; }
  EventWheel& wheel() const { return wheel_; }
  const LinkConfig& link() const { return link_; }
  PayloadPool& cargo() const { return cargo_; }

  /// Packets on their way in or waiting inside.
  virtual std::int64_t packets_held() const = 0;

 protected:
  Device(const sc_core::sc_module_name& name, const DeviceContext& context,
         const std::vector<PortConfig>& ports);

  /// The packet announced last on this port is corrupt. Its tail has not arrived.
  virtual void on_abort(PortId port, Slot slot, Picoseconds tail_ps) = 0;

  virtual void on_rate_change(PortId /*port*/, BitsPerSecond /*rate*/) {}

  /// A port puts each packet that is announced to it here, and raises kPacketArrives with its slot.
  PacketPool& pool() const { return pool_; }
  /// How many of those the device still has, if it is rid of `gone`. Both counts may wrap.
  std::int64_t packets_left(std::uint32_t gone) const;

  void schedule(Picoseconds time, PortId port, unsigned kind, std::uint32_t argument = 0) {
    wheel_.schedule({time, client_, port, kind, argument});
  }

 private:
  friend class Port;

  void end_of_elaboration() override;

  ClientId client_;
  PortId port_count_;
  EventWheel& wheel_;
  const LinkConfig& link_;
  PacketPool& pool_;
  PayloadPool& cargo_;
  std::vector<std::optional<Port>> ports_;  ///< side by side, though a port cannot be moved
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
template <class Owner>
void destroy_in_reverse(std::vector<Owner>& objects) {
  while (!objects.empty()) objects.pop_back();
}

}  // namespace weft
