#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/optimize/design.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

class IdleKeys;

/// The keys that a search may vary, and their values. The combinations are never enumerated, so the
/// space may be huge. A key is idle in a design if the design's other values leave it without
/// effect. An idle key is not part of that design.
class DesignSpace {
 public:
  /// Reads "KEY=V1,V2,..." as a Grid does, or "KEY=LOW..HIGH" with an optional ":STEP". Throws
  /// InputError, also if a key is among `fixed` or is idle in every design.
  DesignSpace(const Texts& texts, const Scenario& scenario, const Assignments& fixed);

  const Texts& keys() const { return keys_; }
  const KeyScales& scales() const { return scales_; }

  /// The value of each key, or "" for an idle key.
  Texts values_of(const Design& design) const;
  /// "KEY=VALUE" for each key that is not idle.
  Assignments assignments_of(const Design& design) const;
  /// The one design that represents all those that differ from `design` only in idle keys.
  Design canonical(Design design) const;

 private:
  void add_list(const std::string& key, Texts values);
  void add_range(const std::string& key, const Texts& ends, const std::string& step);
  Texts all_values_of(const Design& design) const;
  void refuse_keys_never_used() const;

  Texts keys_;
  KeyScales scales_;
  std::vector<std::function<std::string(std::int64_t value)>> writers_;
  std::shared_ptr<IdleKeys> idle_keys_;
};

}  // namespace weft
