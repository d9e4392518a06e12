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

/// The keys that a search may vary, and their values. Their combinations are never listed. A key
/// that has no effect under a design's other values is idle there, and no part of that design.
class DesignSpace {
 public:
  /// Reads "KEY=V1,V2,..." as a Grid does, or "KEY=LOW..HIGH" with or without ":STEP". No key may
  /// be among `fixed` as well, or be idle in every design. Throws InputError.
  DesignSpace(const Texts& texts, const Scenario& scenario, const Assignments& fixed);

  const Texts& keys() const { return keys_; }
  const KeyScales& scales() const { return scales_; }

  /// With a blank for each idle key.
  Texts values_of(const Design& design) const;
  /// Without the idle keys.
  Assignments assignments_of(const Design& design) const;
  /// The one that stands for all that differ from this only in idle keys.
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
