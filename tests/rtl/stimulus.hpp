#pragma once

// What the benches of pipelined blocks and whole switches share.

#include <optional>

#include "lockstep.hpp"

namespace weft::test {

/// True if a valid/ready channel transfers a word at the next edge. The inputs must have settled.
inline bool passes(const Lockstep& bench, const std::string& valid, const std::string& ready) {
  return bench[valid].get() != 0 && bench[ready].get() != 0;
}

/// Creates a new stimulus after each reset, and calls its `run_cycle` in every cycle.
template <class Stimulus, class... Arguments>
void run_afresh(Lockstep& bench, Arguments&... arguments) {
  std::optional<Stimulus> stimulus;
  while (bench.next_cycle()) {
    if (bench.was_reset() || !stimulus) stimulus.emplace(bench, arguments...);
    stimulus->run_cycle();
  }
}

/// A global constant of this type registers the bench of a module that has no SystemC form.
template <class... Variants>
struct BenchWithoutTwin {
  BenchWithoutTwin(const std::string& module, const std::function<void(Lockstep&)>& stimulate) {
    (static_cast<void>(Benches::Entry(bench_name(module, Variants::values()), stimulate)), ...);
  }
};

}  // namespace weft::test
