#pragma once

#include <map>
#include <set>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// Finds which of the varied keys have no effect under the others' values. For example, `alpha` has
/// no effect under the policy `push_out`. A search asks about thousands of designs per round, so
/// the answers are cached.
class IdleKeys {
 public:
  IdleKeys(Scenario scenario, Texts keys);

  /// Takes a value for each key, and gives true for each that is idle.
  const std::vector<bool>& among(const Texts& values);

  /// Throws an InputError that says why the key with this index is idle with these values.
  void refuse(std::size_t key, const Texts& values);

 private:
  bool may_decide(std::size_t key, const std::string& value) const;
  std::vector<bool> find_among(const Texts& values) const;

  Scenario scenario_;
  Texts keys_;
  std::vector<const Declaration*> declarations_;
  /// By declared key, the values that some condition names.
  std::map<std::string, std::set<std::string>> named_values_;
  /// The cached answers, by the values. A value that cannot make any key idle is blank in the
  /// index.
  std::map<Texts, std::vector<bool>> answers_;
};

}  // namespace weft
