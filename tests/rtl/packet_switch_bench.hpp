#pragma once

#include "stimulus.hpp"

namespace weft::test::packet_switch_bench {

/// The clock edges from the one that takes a packet's first beat to the one that drops or sends it.
struct Stages {
  int to_drop;
  int to_send;  ///< in an idle switch
};

void stimulate(Lockstep& bench, Stages stages);

/// A global constant of this type registers the bench for a module that has packet_switch's pins.
template <class... Variants>
struct SwitchBench : BenchWithoutTwin<Variants...> {
  SwitchBench(const std::string& module, Stages stages)
      : BenchWithoutTwin<Variants...>(module,
                                      [stages](Lockstep& bench) { stimulate(bench, stages); }) {}
};

}  // namespace weft::test::packet_switch_bench
