#pragma once

#include <cstdio>
#include <memory>

#include "recipe.hpp"

namespace weft {

/// Runs the simulations that recipes need in child processes. Results are cached, so no simulation
/// runs twice.
class RecipeRuns {
 public:
  /// Indexed by test, and then by size.
  using Recipes = std::vector<std::vector<Recipe>>;

  /// `tests` and `runner` must outlive this object.
  RecipeRuns(const std::vector<LoggedTest>& tests, Runner& runner);

  /// For each set of terms, returns the predicted time of every recipe, in the order of the tests.
  /// Throws Interruption, or InputError if a run fails.
  std::vector<std::vector<double>> times_us(const Recipes& recipes,
                                            const std::vector<KeyValues>& term_sets);

 private:
  struct TestFile {
    /// A temporary file without a name, so it cannot be left behind. Child processes inherit it.
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> scenario;
    KeyValues values;  ///< the values of the keys that have an effect
  };

  /// Sizes that one process runs.
  struct Batch {
    std::size_t test;
    std::vector<const SizeRun*> runs;
    double cpu_seconds;
  };

  static std::vector<Batch> batches_of(const Recipes& recipes);
  Arguments arguments_of(const Batch& batch, const KeyValues& terms) const;
  void run_new(const std::vector<Batch>& batches, const std::vector<KeyValues>& term_sets);

  const std::vector<LoggedTest>& tests_;
  Runner& runner_;
  std::vector<TestFile> files_;
  /// the times that each child process gave, including warm-ups
  std::map<Arguments, std::vector<double>> rows_us_;
};

}  // namespace weft
