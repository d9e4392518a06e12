#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <systemc>

#include <weft/base/random.hpp>
#include <weft/base/registry.hpp>
#include <weft/pins/design.hpp>

namespace weft::test {

/// Runs a SystemC block and its twin, the Verilated form of the same block, on the same inputs. It
/// compares every output before and after every clock edge. Any failure is thrown as
/// std::runtime_error.
///
/// A stimulus sees one module, by the names of its ports:
///
///     while (bench.next_cycle()) {
///       if (bench.was_reset()) ...          // forget what is in flight, choose new settings
///       bench["send_i"].set(bench.sometimes(0));
///       bench.settle();                     // only to read outputs that follow these inputs
///     }
class Lockstep {
 public:
  Lockstep(const Design& design, std::uint64_t seed, std::int64_t cycles);

  /// Connects one of the SystemC block's ports. Both twins must have the same ports.
  template <class Value>
  void bind(sc_core::sc_in<Value>& port) {
    bind_port<Value>(port, Pin::kInput);
  }
  template <class Value>
  void bind(sc_core::sc_out<Value>& port) {
    bind_port<Value>(port, Pin::kOutput);
  }

  /// Applies a clock edge with the current inputs. Returns false when the run is over.
  bool next_cycle();

  /// True in the first cycle, and after each reset. Resets come at random. The inputs keep their
  /// values during the reset, and are cleared after it.
  bool was_reset() const { return was_reset_; }

  void settle();

  const Pin& operator[](const std::string& port) const;
  int parameter(const std::string& name) const;

  std::uint64_t below(std::uint64_t bound) { return random_.below(bound); }
  bool chance(double probability) { return random_.chance(probability); }
  /// A random number up to `most`. It is often 0, `most` or a small number.
  std::uint64_t up_to(std::uint64_t most);
  /// A random value that the port can hold, with the same bias as up_to().
  std::uint64_t any(const std::string& port);

  /// True with a probability that changes every few hundred cycles, and is sometimes 0 or 1. Each
  /// `stream`, from 0 to 7, has its own probability, so that queues both fill and drain.
  bool sometimes(int stream) { return chance(rates_.at(static_cast<std::size_t>(stream))); }

  /// Fails the run unless `holds`. A stimulus uses this to check outputs against its own reference.
  void require(bool holds, const std::string& what) const;

  /// A coverage point: the run fails unless `happens` was true at least once.
  void cover(const std::string& what, bool happens) { covered_[what] |= happens; }

  /// False if no SystemC port is bound. The Verilog is then checked only by require().
  bool has_twin() const { return !ports_.empty(); }

  Instance& verilog() { return *verilog_; }

 private:
  /// A port of the SystemC block. `copy` moves its value from or to `pin`.
  struct TwinPort {
    const Pin& verilog;
    std::vector<std::uint8_t> storage;
    std::function<void(const Pin& pin)> copy{};
    std::shared_ptr<void> signal{};
  };

  template <class Value, class Port>
  void bind_port(Port& port, Pin::Direction direction);
  TwinPort& add_port(const std::string& name, Pin::Direction direction, int width);
  void clock();
  void reset();

  const Design& design_;
  std::unique_ptr<Instance> verilog_;
  std::deque<TwinPort> ports_;
  Random random_;
  std::array<double, 8> rates_{};
  std::map<std::string, bool> covered_;
  std::int64_t cycles_;
  std::int64_t cycle_ = 0;
  bool has_been_reset_ = false;
  bool was_reset_ = false;
};

inline void copy_bits(const Pin& from, bool& to) { to = from.get() != 0; }
inline void copy_bits(bool from, const Pin& to) { to.set(from ? 1 : 0); }

template <class Vector>
void copy_bits(const Pin& from, Vector& to) {
  for (int bit = 0; bit < from.width(); ++bit) to[bit] = from.field(bit, 1) != 0;
}

template <class Vector>
void copy_bits(const Vector& from, const Pin& to) {
  for (int bit = 0; bit < to.width(); ++bit) to.set_field(bit, 1, from[bit].to_bool() ? 1 : 0);
}

template <class Value, class Port>
void Lockstep::bind_port(Port& port, Pin::Direction direction) {
  int width = 1;
  if constexpr (!std::is_same_v<Value, bool>) width = Value().length();
  TwinPort& twin = add_port(port.basename(), direction, width);
  const auto signal = std::make_shared<sc_core::sc_signal<Value>>();
  port.bind(*signal);
  twin.signal = signal;
  twin.copy = [&wire = *signal, direction](const Pin& pin) {
    if (direction == Pin::kOutput) return copy_bits(wire.read(), pin);
    Value value{};
    copy_bits(pin, value);
    wire.write(value);
  };
}

/// One set of a template's parameters. CMake lists a bench's as WEFT_MODULE_VARIANTS.
template <unsigned... Values>
struct Variant {
  template <template <unsigned...> class Block>
  using Of = Block<Values...>;

  static std::vector<std::int64_t> values() { return {Values...}; }
};

/// The registry of benches, by bench_name().
using Benches = Registry<void(Lockstep&)>;

std::string bench_name(const std::string& module, const std::vector<std::int64_t>& parameters);

/// A global constant of this type registers a module's bench. `ports_of` returns all of a block's
/// ports as a tuple.
template <template <unsigned...> class Block, class... Variants>
struct Bench {
  template <class PortsOf>
  Bench(const std::string& module, void (*stimulate)(Lockstep&), PortsOf ports_of) {
    (add<Variants>(module, stimulate, ports_of), ...);
  }

 private:
  template <class One, class PortsOf>
  static void add(const std::string& module, void (*stimulate)(Lockstep&), PortsOf ports_of) {
    const Benches::Entry entry(bench_name(module, One::values()), [=](Lockstep& bench) {
      // The block's threads are still waiting when the program ends, so it is never destroyed.
      static auto& block = *new typename One::template Of<Block>("block");
      std::apply([&](auto&... port) { (bench.bind(port), ...); }, ports_of(block));
      stimulate(bench);
    });
  }
};

}  // namespace weft::test
