#pragma once

#include <deque>

#include <systemc>

#include <weft/harness/detail/signals.hpp>

namespace weft {

/// Copies signals into variables, because SystemC's trace files can read only variables.
class TraceMirror {
 public:
  /// Traces the signals, with names such as `prefix` + ".leaf0.port3.lane3.queue_bytes".
  void add(sc_core::sc_trace_file* file, const std::string& prefix, std::vector<Signal> signals) {
    for (Signal& signal : signals) {
      std::string name = prefix;
      for (const std::string& scope : signal.scopes) name += "." + scope;
      Mirrored& mirrored = signals_.emplace_back(
          Mirrored{static_cast<sc_dt::uint64>(signal.read()), std::move(signal.read)});
      sc_core::sc_trace(file, mirrored.value, name + "." + signal.name, signal.bits);
    }
  }

  void update() {
    for (Mirrored& mirrored : signals_)
      mirrored.value = static_cast<sc_dt::uint64>(mirrored.read());
  }

 private:
  struct Mirrored {
    sc_dt::uint64 value;
    std::function<std::int64_t()> read;
  };

  std::deque<Mirrored> signals_;
};

}  // namespace weft
