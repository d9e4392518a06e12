#pragma once

#include <functional>
#include <memory>

#include <weft/base/registry.hpp>
#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// How long a block takes to decide, in cycles of its switch's clock.
struct BlockTiming {
  Cycles latency_cycles = 0;
  /// The initiation interval: the minimum time from one decision to the next. 0 sets no limit.
  Cycles interval_cycles = 0;
};

/// A factory for one implementation of a block, with its settings already read and checked. The
/// settings are read once, while a run is planned. `make` is then called for each device or port.
template <class Block, class Context>
struct Scheme {
  /// The scheme of an implementation that has no keys, and is constructed from its context:
  ///
  ///     const Arbiters::Entry kMine("mine", ArbiterScheme::of<Mine>);
  template <class Implementation>
  static Scheme of(const Settings& /*settings*/) {
    return {[](const Context& context) { return std::make_unique<Implementation>(context); }};
  }

  std::function<std::unique_ptr<Block>(const Context&)> make{};
};

/// A Scheme for a block of a switch that takes time to decide.
template <class Block, class Context>
struct TimedScheme {
  template <class Implementation>
  static TimedScheme of(const Settings& settings) {
    return {Scheme<Block, Context>::template of<Implementation>(settings).make};
  }

  std::function<std::unique_ptr<Block>(const Context&)> make{};
  BlockTiming timing{};
};

}  // namespace weft
