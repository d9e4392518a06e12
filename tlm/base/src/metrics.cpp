#include <stdexcept>
#include <utility>

#include <weft/base/metrics.hpp>

namespace weft {

Metric::Metric(std::string name, std::string description, Scope scope)
    : name_(std::move(name)), description_(std::move(description)), scope_(scope) {
  if (!catalogue().emplace(name_, *this).second) {
    throw std::logic_error(name_ + " is declared twice");
  }
}

std::map<std::string, Metric>& Metric::catalogue() {
  static std::map<std::string, Metric> by_name;
  return by_name;
}

std::optional<double> Metrics::find(const std::string& name) const {
  const auto entry = values_.find(name);
  if (entry == values_.end()) return std::nullopt;
  return std::visit([](auto number) { return static_cast<double>(number); }, entry->second);
}

double Metrics::at(const std::string& name) const {
  if (const auto value = find(name)) return *value;
  throw std::out_of_range("the run has no metric " + name);
}

}  // namespace weft
