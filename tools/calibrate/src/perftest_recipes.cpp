#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "recipe.hpp"

namespace weft {
namespace {

constexpr std::int64_t kMinIterations = 4;
constexpr std::int64_t kMaxIterations = 2048;
/// The median of these round trips leaves out the first, which misses in the adapter's cache.
constexpr std::int64_t kRoundTrips = 5;
/// A message costs as much to simulate as this many bytes do.
constexpr double kBytesPerMessage = 8192;
/// Beyond this, a message's time is in proportion to its size.
constexpr Bytes kPlateauBytes = 8 << 20;

}  // namespace

/// These recipes run fewer iterations than perftest does, since a model has no noise to average
/// out.
std::vector<Recipe> perftest_recipes(const LoggedTest& test, const std::vector<Bytes>& sizes,
                                     double cpu_seconds) {
  const bool is_latency = test.pattern == "latency";
  const double streams = is_latency ? 2
                                    : parse_real(test.value_of("queue_pairs")) *
                                          (test.value_of("bidirectional") == "true" ? 2 : 1);
  const double bytes_per_stream =
      std::min(cpu_seconds / static_cast<double>(sizes.size()), 0.1) / kCpuSecondsPerByte / streams;
  std::vector<Recipe> recipes;
  for (const Bytes bytes : sizes) {
    const bool is_too_long = kMinIterations * static_cast<double>(bytes) > bytes_per_stream;
    const Bytes simulated = is_too_long ? std::min(bytes, kPlateauBytes) : bytes;
    const double bytes_each = std::max(static_cast<double>(simulated), kBytesPerMessage);
    std::int64_t iterations = is_latency ? kRoundTrips : kMaxIterations;
    while (!is_latency && iterations > kMinIterations &&
           static_cast<double>(iterations) * bytes_each > bytes_per_stream)
      iterations /= 2;
    const SizeRun run{{{test.key("iterations"), fmt::to_string(iterations)}},
                      simulated,
                      0,
                      {"nccl.", "server."},
                      static_cast<double>(iterations) * streams * bytes_each * kCpuSecondsPerByte};
    recipes.push_back({{{run, ratio(bytes, simulated)}}, {}, "", simulated != bytes});
  }
  return recipes;
}

}  // namespace weft
