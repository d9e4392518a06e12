#include <weft/link/device.hpp>

namespace weft {

Device::Device(const sc_core::sc_module_name& name, const DeviceContext& context,
               const std::vector<PortConfig>& ports)
    : sc_module(name),
      wheel_(context.wheel),
      link_(context.link),
      cargo_(context.cargo),
      client_(context.wheel.add_client(*this)) {
  for (const PortConfig& config : ports) {
    ports_.push_back(std::make_unique<Port>(*this, port_count(), config, context.seed));
  }
}

Device::~Device() { destroy_in_reverse(ports_); }

void Device::end_of_elaboration() {
  for (const auto& port : ports_) port->cache_peer();
}

}  // namespace weft
