#pragma once

#include <set>
#include <string>

#include <weft/base/settings.hpp>

namespace weft {

/// Whether a figure rests on default coefficients, on coefficients that the scenario gives, or on
/// both.
struct Basis {
  bool has_defaults = false;
  bool has_given = false;

  Basis& operator|=(const Basis& other) {
    return *this = {has_defaults || other.has_defaults, has_given || other.has_given};
  }
};

/// Reads the `cost` table, and remembers which of its keys have had an effect.
class Coefficients {
 public:
  explicit Coefficients(const Settings& settings) : settings_(settings) {}

  const Settings& settings() const { return settings_; }

  template <ValueKind Kind, class Type>
  std::optional<Type> find(const Parameter<Kind, Type>& parameter) {
    used_.insert(parameter.declaration().key);
    return settings_.find(parameter);
  }

  template <ValueKind Kind, class Type>
  Type get(const Parameter<Kind, Type>& parameter) {
    return find(parameter).value();
  }

  /// Returns the value, and records in `basis` whether the scenario has changed it.
  double get(const RealParameter& parameter, Basis& basis) {
    const bool is_changed = settings_.is_changed(parameter.declaration().key);
    basis |= {!is_changed, is_changed};
    return get(parameter);
  }

  /// Warns of each key under `prefix` that the scenario changes and that nothing has read. No key
  /// gets two warnings.
  void warn_of_unused(const std::string& prefix, const std::string& reason, Findings& findings);
  /// Gives the same warning for a `_400g` or `_800g` key, if only the key for the other rate was
  /// read.
  void warn_of_other_rates(Findings& findings);
  /// Counts every key that starts with `prefix` as having had an effect.
  void mark_used(const std::string& prefix);

 private:
  const Settings& settings_;
  std::set<std::string> used_;
};

}  // namespace weft
