#include <weft/link/device.hpp>

namespace weft {

Device::Device(const sc_core::sc_module_name& name, const DeviceContext& context,
               const std::vector<PortConfig>& ports)
    : sc_module(name),
      client_(context.wheel.add_client(*this)),
      port_count_(static_cast<PortId>(ports.size())),
      wheel_(context.wheel),
      link_(context.link),
      pool_(context.packets),
      cargo_(context.cargo),
      ports_(ports.size()) {
  for (PortId id = 0; id < port_count_; ++id)
    ports_[id].emplace(*this, id, ports[id], context.seed);
}

Device::~Device() { destroy_in_reverse(ports_); }

std::int64_t Device::packets_left(std::uint32_t gone) const {
  std::uint32_t packets = 0;
  for (const auto& port : ports_) packets += port->packets_announced();
  return packets - gone;
}

void Device::end_of_elaboration() {
  for (auto& port : ports_) port->cache_peer();
}

}  // namespace weft
