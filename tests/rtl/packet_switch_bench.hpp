#pragma once

#include "lockstep.hpp"

namespace weft::test::packet_switch_bench {

/// The edges from the one that takes a packet's first beat to the one that shows its fate.
struct Stages {
  int to_drop;
  int to_send;  ///< in an idle switch
};

void stimulate(Lockstep& bench, Stages stages);

/// As a constant, registers the bench for a module that has packet_switch's pins.
template <class... Variants>
struct SwitchBench {
  SwitchBench(const std::string& module, Stages stages) {
    const auto run = [stages](Lockstep& bench) { stimulate(bench, stages); };
    (Benches::Entry(bench_name(module, Variants::values()), run), ...);
  }
};

}  // namespace weft::test::packet_switch_bench
