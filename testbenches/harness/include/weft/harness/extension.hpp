#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/harness/result.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {

/// Starts the statistics of a named source now, and returns the `group` for its packets.
using SourceBeginner = std::function<SourceId(const std::string& name)>;

/// A part of a run that a higher layer adds, as co-simulation does.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Called before the network is built, for it to replace devices.
  virtual void amend(FabricPlan& /*plan*/) {}
  /// Called during elaboration, once the network is built.
  virtual void attach(PacketNetwork& network) = 0;

  /// Gives it a way to ask whether all traffic so far has finished, or nothing but idle clocks is
  /// left to move it, for a clock that should then stop. The answer is up to a microsecond old.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}

  /// Gives it a way to begin a traffic source, for data that a device of its own sends unasked.
  virtual void offer_sources(const SourceBeginner& /*begin_source*/) {}

  /// True if it has failed in a way that makes the rest of the run meaningless.
  virtual bool stops_run() const = 0;

  virtual void report(Result& result) const = 0;
};

/// A factory returns null if the settings do not ask for its extension, and throws InputError if
/// they are unsound. What it is given outlives the extension.
using Extensions = Registry<std::unique_ptr<Extension>(const Settings&, const FabricPlan&)>;

inline std::vector<std::unique_ptr<Extension>> make_extensions(const Settings& settings,
                                                               const FabricPlan& plan) {
  std::vector<std::unique_ptr<Extension>> extensions;
  for (const std::string& name : Extensions::names()) {
    if (auto made = Extensions::find(name)(settings, plan)) extensions.push_back(std::move(made));
  }
  return extensions;
}

}  // namespace weft
