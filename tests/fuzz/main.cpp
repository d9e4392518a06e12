// libFuzzer's entry point, for the target that WEFT_FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include <weft/base/error.hpp>

#include "fuzz/targets.hpp"

namespace {

/// The limit is about one second of an ordinary build, which the sanitizers slow down. It counts
/// CPU time, so that a busy machine causes no failure.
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
    // Refusing the input is correct behaviour.
  }
  if (std::clock() - start > kLongestRun) throw std::runtime_error("the input took too long");
  return 0;
}
