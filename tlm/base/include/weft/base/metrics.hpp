#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace weft {

/// A declared metric. Define it as a constant beside the code that measures it.
class Metric {
 public:
  /// What the metric is measured for.
  enum class Scope : std::uint8_t {
    kRun,            ///< the whole run
    kRunAndSources,  ///< the run, and each traffic source as traffic.NAME.<name>
    kSources,        ///< only each traffic source
  };

  Metric(std::string name, std::string description, Scope scope = Scope::kRun);

  const std::string& name() const { return name_; }
  const std::string& description() const { return description_; }
  Scope scope() const { return scope_; }

  /// Every declared metric, by name.
  static const std::map<std::string, Metric>& all() { return catalogue(); }

 private:
  static std::map<std::string, Metric>& catalogue();

  std::string name_;
  std::string description_;
  Scope scope_;
};

/// The values of a run's metrics. A statistic with no samples is absent, never zero.
class Metrics {
 public:
  using Number = std::variant<std::int64_t, double>;

  void set(const Metric& metric, Number value, const std::string& prefix = "") {
    values_[prefix + metric.name()] = value;
  }

  /// The metric's value, or nothing if it is absent.
  std::optional<double> find(const std::string& name) const;

  /// Throws std::out_of_range if the metric is absent.
  double at(const std::string& name) const;

  const std::map<std::string, Number>& values() const { return values_; }

 private:
  std::map<std::string, Number> values_;
};

}  // namespace weft
