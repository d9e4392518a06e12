#include "pin_binder.hpp"

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

#include "refusals.hpp"

namespace weft {

Pin PinBinder::input(const std::string& name, std::uint64_t max, const std::string& what) {
  Pin pin = required(find_pin(name, Pin::kInput), name);
  require_width(pin.name(), pin.width(), max, what);
  note_driven(pin);
  pin.set(0);
  return pin;
}

Pin PinBinder::output(const std::string& name) {
  return required(find_pin(name, Pin::kOutput), name);
}

std::optional<Pin> PinBinder::optional_input(const std::string& name) {
  if (design_.aliases.count(name) == 0 && !find_pin(name, Pin::kInput)) return std::nullopt;
  return input(name);
}

std::optional<Pin> PinBinder::optional_output(const std::string& name) {
  return design_.aliases.count(name) != 0 ? output(name) : find_pin(name, Pin::kOutput);
}

int PinBinder::parameter(const std::string& name) {
  const std::string own = own_name(name);
  if (const auto value = design_.find_parameter(own)) return static_cast<int>(*value);
  throw ValueError(fmt::format("{} has no parameter {}", design_.module, own),
                   fmt::format("give its name under PORTS in CMake, as {}=NAME", name));
}

int PinBinder::capacity(const std::string& name, std::int64_t needed, const std::string& what) {
  const int value = parameter(name);
  if (value >= needed) return value;
  throw ValueError(fmt::format("{} was compiled with {} = {}, and {} need {}", design_.module,
                               own_name(name), value, what, needed),
                   kRecompileRemedy);
}

int PinBinder::field_bits(const Pin& pin, int fields, std::uint64_t max,
                          const std::string& what) const {
  if (fields < 1 || pin.width() % fields != 0 || pin.width() / fields > 64) {
    throw ValueError(
        fmt::format("{} of {} has {}", pin.name(), design_.module, counted(pin.width(), "bit")),
        fmt::format("it must be {} equal fields of at most 64", fields));
  }
  require_width("a field of " + pin.name(), pin.width() / fields, max, what);
  return pin.width() / fields;
}

void PinBinder::configure(const std::string& name, std::uint64_t value, const std::string& what) {
  const auto fixed = design_.find_parameter(own_name(name));
  if (!fixed) return input(name, value, what).set(value);
  if (static_cast<std::uint64_t>(*fixed) == value) return;
  throw ValueError(fmt::format("{} was compiled with {} = {}, and {} is {}", design_.module,
                               own_name(name), *fixed, what, value),
                   kRecompileRemedy);
}

void PinBinder::check_aliases() const {
  // A pattern may match ports that the block does not use, if it also matches one that the block
  // uses.
  std::set<std::string> patterns_in_use;
  for (const auto& [alias, pattern] : design_.alias_patterns) {
    if (names_asked_for_.count(alias) != 0) patterns_in_use.insert(pattern);
  }
  for (const auto& alias : design_.aliases) {
    if (names_asked_for_.count(alias.first) != 0) continue;
    if (const auto made = design_.alias_patterns.find(alias.first);
        made != design_.alias_patterns.end()) {
      if (patterns_in_use.count(made->second) != 0) continue;
      throw ValueError(fmt::format("the PORTS of {} have {}, which gives no name that the {} block "
                                   "uses",
                                   design_.name, made->second, design_.block),
                       "correct what is before the =, or remove it");
    }
    const auto meant = nearest(alias.first, {names_asked_for_.begin(), names_asked_for_.end()});
    throw ValueError(fmt::format("the PORTS of {} map {}, which the {} block does not use",
                                 design_.name, alias.first, design_.block),
                     meant ? "did you mean " + *meant + "?" : "remove it");
  }
}

std::string PinBinder::own_name(const std::string& name) {
  names_asked_for_.insert(name);
  const auto alias = design_.aliases.find(name);
  if (alias == design_.aliases.end()) return name;
  return alias->second.substr(alias->second.front() == '!' ? 1 : 0);
}

std::optional<Pin> PinBinder::find_pin(const std::string& name, Pin::Direction direction) {
  const Pin* pin = instance_->find_pin(own_name(name));
  if (pin == nullptr) return std::nullopt;
  if (pin->is_input() != (direction == Pin::kInput)) {
    throw ValueError(fmt::format("{} of {} is an {}, and so cannot be {}", pin->name(),
                                 design_.module, pin->is_input() ? "input" : "output", name),
                     "correct the PORTS in CMake");
  }
  const auto alias = design_.aliases.find(name);
  return alias != design_.aliases.end() && alias->second.front() == '!' ? pin->inverted() : *pin;
}

Pin PinBinder::required(const std::optional<Pin>& pin, const std::string& name) const {
  if (pin) return *pin;
  const auto alias = design_.aliases.find(name);
  throw ValueError(fmt::format("{} has no port {}", design_.module,
                               alias == design_.aliases.end() ? name : alias->second),
                   fmt::format("give its name under PORTS in CMake, as {}=NAME", name));
}

void PinBinder::require_width(const std::string& name, int bits, std::uint64_t max,
                              const std::string& what) const {
  if (bits >= 64 || max >> bits == 0) return;
  throw ValueError(fmt::format("{} was compiled with {} for {}, too few for {} ({})",
                               design_.module, counted(bits, "bit"), name, what, max),
                   kRecompileRemedy);
}

}  // namespace weft
