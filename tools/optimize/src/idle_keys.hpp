#pragma once

#include <map>
#include <set>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// Tells which of some keys have no effect under the others' values, as `alpha` has none under
/// `push_out`. A search asks this of thousands of designs a round, so answers are remembered.
class IdleKeys {
 public:
  IdleKeys(Scenario scenario, Texts keys);

  /// Takes a value for each key, and gives true for each that is idle.
  const std::vector<bool>& among(const Texts& values);

  /// Throws the InputError that says why the key at that place is idle with these values.
  void refuse(std::size_t key, const Texts& values);

 private:
  bool may_decide(std::size_t key, const std::string& value) const;
  std::vector<bool> find_among(const Texts& values) const;

  Scenario scenario_;
  Texts keys_;
  std::vector<const Declaration*> declarations_;
  /// By declared key, the values that some condition names.
  std::map<std::string, std::set<std::string>> named_values_;
  /// By the values, with a blank for each that decides nothing.
  std::map<Texts, std::vector<bool>> answers_;
};

}  // namespace weft
