#include "reduction_rtl.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/switch/switch.hpp>

namespace weft {
namespace {

/// A bitwise operator works on any format.
std::optional<std::size_t> format_code_of(const std::string& format, Operator op) {
  const std::array<std::string, 4> formats{"int32", "float32", "bfloat16", "float16"};
  const auto* found = std::find(formats.begin(), formats.end(), format);
  if (found != formats.end()) return found - formats.begin();
  return is_bitwise(op) ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace

const ReductionConfig& engine_config_of(const Placement& placement) {
  const ReductionConfig& config = placement.switch_config().reduction;
  if (config.trees != 0) return config;
  throw ValueError(placement.device_name() + " has no reduction engine",
                   "raise switch.reduction.trees");
}

ReductionEngine& engine_of(NodeModule& device) {
  return dynamic_cast<ReductionEngine&>(dynamic_cast<Switch&>(device).agent());
}

std::optional<std::size_t> format_code_of(const Reduction& reduction) {
  return format_code_of(reduction.format.name, reduction.op);
}

void check_reductions(const Settings& settings) {
  std::map<std::string, std::string> values;
  for (const auto& resolved : settings.resolved()) values[resolved.key] = resolved.text;
  for (const std::string& name : settings.names_in("traffic")) {
    const auto value = [&](const char* key) { return values["traffic." + name + "." + key]; };
    if (value("algorithm") != "sharp" || value("verify") != "true" || value("operator").empty())
      continue;
    const auto* op = std::find(kOperatorNames.begin(), kOperatorNames.end(), value("operator"));
    if (format_code_of(value("type"), static_cast<Operator>(op - kOperatorNames.begin()))) continue;
    throw ValueError(fmt::format("the RTL has no {} of {}, which traffic.{} asks for",
                                 value("operator"), value("type"), name),
                     "use int32, float32, bfloat16 or float16");
  }
}

}  // namespace weft
