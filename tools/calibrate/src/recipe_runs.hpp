#pragma once

#include <cstdio>
#include <memory>

#include "recipe.hpp"

namespace weft {

/// Follows recipes in child processes, and runs nothing twice.
class RecipeRuns {
 public:
  /// By test, and then by size.
  using Recipes = std::vector<std::vector<Recipe>>;

  /// Both must outlive it.
  RecipeRuns(const std::vector<LoggedTest>& tests, Runner& runner);

  /// For each set of terms, the time of every recipe, with one test's after another's. Throws
  /// Interruption, or InputError if a run fails.
  std::vector<std::vector<double>> times_us(const Recipes& recipes,
                                            const std::vector<KeyValues>& term_sets);

 private:
  struct TestFile {
    /// It has no name to be left behind. Children inherit it.
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> scenario;
    KeyValues values;  ///< of the keys that have an effect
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
  std::map<Arguments, std::vector<double>> rows_us_;  ///< with those of the warm-ups
};

}  // namespace weft
