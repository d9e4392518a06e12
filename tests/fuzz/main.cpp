// libFuzzer's entry point, for the target that WEFT_FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include <weft/base/error.hpp>

#include "fuzz/targets.hpp"

namespace {

/// A second, at the sanitizers' pace. It is CPU time, so that a busy machine fails nothing.
constexpr std::clock_t kLongestRun = 5 * CLOCKS_PER_SEC;

weft::test::FuzzTarget chosen_target() {
  const char* name = std::getenv("WEFT_FUZZ_TARGET");
  return weft::test::fuzz_targets().at(name == nullptr ? "" : name);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const weft::test::FuzzTarget target = chosen_target();
  const std::clock_t start = std::clock();
  try {
    target(std::string(data, data + size));
  } catch (const weft::InputError&) {
    // A refusal is a right answer.
  }
  if (std::clock() - start > kLongestRun) throw std::runtime_error("the input took too long");
  return 0;
}
