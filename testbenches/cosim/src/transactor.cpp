#include "transactor.hpp"

#include <fmt/format.h>

namespace weft {

void Placement::require_choice(const std::string& key, const std::string& choice) const {
  const std::string chosen = plan.settings_of(settings, node).text(key);
  if (chosen != choice)
    throw ValueError(
        fmt::format("the RTL is checked against {}, and {} has {}", choice, device_name(), chosen),
        fmt::format("set {} = \"{}\"", key, choice));
}

const SwitchConfig& Placement::switch_config() const {
  if (!plan.topology.is_host(node)) return plan.switch_config(node);
  throw ValueError(fmt::format("{} is a host, which has no {}", device_name(), rtl.design().block),
                   "name a switch");
}

}  // namespace weft
