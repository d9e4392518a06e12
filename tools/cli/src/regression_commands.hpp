#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/runners/slurm_array.hpp>

namespace weft {

// The number of Slurm tasks without --array-size. A user's scenario may take any time, so each gets
// its own task, up to this limit. A random scenario takes well under a second, so many share a
// task.
constexpr int kDefaultTestTasks = 64;
constexpr int kRandomScenariosPerTask = 250;

struct TestOptions {
  std::vector<std::string> paths;
  int seeds = 1;
  std::optional<std::string> junit_path;
  std::optional<std::string> baseline_path;
  bool records = false;
  std::optional<double> tolerance;
};

struct RandomOptions {
  std::int64_t first_seed = 1;
  int count = 100;
};

/// Where a regression's runs take place.
struct RunPlace {
  int jobs = 1;
  std::optional<SlurmOptions> slurm;  ///< if set, `jobs` is not used
  std::string folder;                 ///< for random scenarios, and for what Slurm's tasks write
};

// Each prints its results and returns the exit status, or throws InputError.
int test_command(const TestOptions& options, RunPlace place);
int random_command(const RandomOptions& options, RunPlace place);

}  // namespace weft
