#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/harness/result.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {

/// Starts the statistics of a named traffic source now, and returns the `group` to put in its
/// packets.
using SourceBeginner = std::function<SourceId(const std::string& name)>;

/// A part of a run that a higher layer adds to the testbench. Co-simulation with RTL is one.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Called before the network is built, so that the extension can replace devices in the plan.
  virtual void amend(FabricPlan& /*plan*/) {}
  /// Called during elaboration, once the network is built.
  virtual void attach(PacketNetwork& network) = 0;

  /// Gives the extension a function that says when its clocks may stop. `is_done` returns true if
  /// all traffic so far has finished, or if only idle clocks still have events. Its answer is up to
  /// a microsecond old.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}

  /// Gives the extension a function that begins a traffic source. It is for data that one of the
  /// extension's devices sends of its own accord.
  virtual void offer_sources(const SourceBeginner& /*begin_source*/) {}

  /// True if the extension has failed in a way that makes the rest of the run meaningless.
  virtual bool stops_run() const = 0;

  /// Adds the extension's metrics, findings and files to a result.
  virtual void report(Result& result) const = 0;
};

/// The registry of extensions. A factory returns null if the settings do not ask for its extension,
/// and throws InputError if they are invalid. Its arguments outlive the extension.
using Extensions = Registry<std::unique_ptr<Extension>(const Settings&, const FabricPlan&)>;

/// Makes every extension that the settings ask for.
inline std::vector<std::unique_ptr<Extension>> make_extensions(const Settings& settings,
                                                               const FabricPlan& plan) {
  std::vector<std::unique_ptr<Extension>> extensions;
  for (const std::string& name : Extensions::names()) {
    if (auto made = Extensions::find(name)(settings, plan)) extensions.push_back(std::move(made));
  }
  return extensions;
}

}  // namespace weft
