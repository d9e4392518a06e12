#pragma once

#include <set>
#include <string>

#include <weft/base/settings.hpp>

namespace weft {

/// Where the coefficients behind a figure came from.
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

  /// Also notes whether the scenario has changed it.
  double get(const RealParameter& parameter, Basis& basis) {
    const bool is_changed = settings_.is_changed(parameter.declaration().key);
    basis |= {!is_changed, is_changed};
    return get(parameter);
  }

  /// Warns of the keys under `prefix` that the scenario changes, and that nothing has read. No key
  /// is warned of twice.
  void warn_of_unused(const std::string& prefix, const std::string& reason, Findings& findings);
  /// The same, of each key for one rate whose twin for the other rate has been read in its place.
  void warn_of_other_rates(Findings& findings);
  /// Counts the keys that begin so as having had an effect.
  void mark_used(const std::string& prefix);

 private:
  const Settings& settings_;
  std::set<std::string> used_;
};

}  // namespace weft
