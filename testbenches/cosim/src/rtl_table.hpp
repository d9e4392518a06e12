#pragma once

#include <optional>
#include <string>

#include <weft/base/settings.hpp>
#include <weft/fabric/topology.hpp>

#include "rtl_instance.hpp"

namespace weft {

/// The default clock of RTL in a host or a link. It is also used in a switch whose own clock is
/// above kFastestRealClock, since such a clock only serves to make the model's stages take no time.
constexpr Hertz kUsualRtlClock = 1'000'000'000;
constexpr Hertz kFastestRealClock = 10'000'000'000;

struct FabricPlan;

/// Returns the clock of RTL in a device. The table's `clock` key, or XGMII, overrides it.
Hertz usual_clock_at(const FabricPlan& plan, NodeId node);

/// Reads the keys that every [rtl.NAME] table has. The settings must outlive this object.
class RtlTable {
 public:
  /// Chooses the design. Throws InputError.
  RtlTable(const Settings& settings, std::string name);

  const Settings& settings() const { return settings_; }
  const std::string& name() const { return name_; }
  /// Returns "rtl.NAME", or "rtl.NAME.PART" if `part` is given.
  std::string key(const std::string& part = "") const {
    return "rtl." + name_ + (part.empty() ? "" : "." + part);
  }
  const Design& design() const { return *design_; }

  template <class Parameter>
  auto get(const Parameter& parameter) const {
    return settings_.get(parameter, {name_});
  }
  template <class Parameter>
  auto find(const Parameter& parameter) const {
    return settings_.find(parameter, {name_});
  }

  /// Returns the node that the `device` key names. Throws InputError.
  NodeId device(const Topology& topology) const;
  bool replaces() const;
  std::int64_t window_cycles() const;
  /// Returns nothing if the `clock` key is `auto`.
  std::optional<Hertz> clock() const;

  /// Adds the table's `clocks` and `resets` to an instance. Throws InputError.
  void add_clocks_and_resets(RtlInstance& rtl) const;
  /// Drives the table's `inputs`. Call it after the transactors have bound their pins. Throws
  /// InputError.
  void drive_inputs(RtlInstance& rtl) const;

  /// Calls `read`, and turns any ValueError into an InputError that points at the key `part`. If
  /// `part` is empty, the error points at the whole table.
  template <class Read>
  decltype(auto) with_errors_at(const std::string& part, Read read) const {
    try {
      return read();
    } catch (const ValueError& error) {
      throw settings_.error(key(part), error);
    }
  }

 private:
  const Settings& settings_;
  std::string name_;
  const Design* design_;
};

}  // namespace weft
