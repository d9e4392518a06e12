#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft {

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

// Each prints its results and returns the exit status, or throws InputError.
int test_command(const TestOptions& options, int jobs);
int random_command(const RandomOptions& options, const std::string& folder, int jobs);

}  // namespace weft
