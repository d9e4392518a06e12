// A user's driver, for register_switch.sv.

#include <weft/cosim/switch_driver.hpp>

namespace {

class TwoPortDriver final : public weft::SwitchDriver {
 public:
  std::vector<weft::RegisterWrite> setup() const override { return {{0, 1}}; }
  std::vector<weft::RegisterWrite> routes(const weft::RouteTable& /*table*/) const override {
    return {};
  }
  std::vector<weft::CounterRegister> counters() const override { return {{"frames", 8}}; }
};

const weft::SwitchDrivers::Entry kDriver("register_switch", [](const weft::SwitchDriverContext&) {
  return std::make_unique<TwoPortDriver>();
});

}  // namespace
