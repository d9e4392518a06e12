#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/optimize/design.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// The keys that a search may vary, and their values. Their combinations are never listed.
class DesignSpace {
 public:
  /// Reads "KEY=V1,V2,..." as a Grid does, or "KEY=LOW..HIGH" with or without ":STEP". No key may
  /// be among `fixed` as well. Throws InputError.
  DesignSpace(const Texts& texts, const Scenario& scenario, const Assignments& fixed);

  const Texts& keys() const { return keys_; }
  const KeyScales& scales() const { return scales_; }

  Texts values_of(const Design& design) const;
  Assignments assignments_of(const Design& design) const;

 private:
  void add_list(const std::string& key, Texts values);
  void add_range(const std::string& key, const Texts& ends, const std::string& step);

  Texts keys_;
  KeyScales scales_;
  std::vector<std::function<std::string(std::int64_t value)>> writers_;
};

}  // namespace weft
