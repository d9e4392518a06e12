#include "frame_unit.hpp"

#include <weft/link/detail/pause_response.hpp>

namespace weft {

void FrameUnit::make_driver(const FabricPlan& plan, NodeId node) {
  if (!options.driver) return;
  driver = SwitchDrivers::find(*options.driver)({plan, node, table.design(), design.rtl.frequency(),
                                                 plan.settings_of(table.settings(), node)});
}

void FrameUnit::plan_registers(const RouteTable* routes) {
  const auto add = [&](const std::vector<RegisterWrite>& writes) {
    for (const RegisterWrite& write : writes) design.registers->check_write(write);
    setup_writes.insert(setup_writes.end(), writes.begin(), writes.end());
  };
  if (driver) {
    add(driver->setup());
    add(driver->routes(*routes));
    counters = driver->counters();
    for (const CounterRegister& counter : counters) design.registers->check_read(counter.address);
  }
  table.with_errors_at("registers", [&] { add(options.register_writes); });
  for (const CounterRegister& counter : options.counters) {
    table.with_errors_at("counters." + counter.name,
                         [&] { design.registers->check_read(counter.address); });
    counters.push_back(counter);
  }
}

Picoseconds FrameUnit::pause_response_ps(BitsPerSecond rate) const {
  if (options.given_pause_response_ps) return *options.given_pause_response_ps;
  return (driver ? driver->pause_response_ps(rate) : std::nullopt)
      .value_or(sonic_pause_response_ps(rate));
}

}  // namespace weft
