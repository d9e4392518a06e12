#include "watched_switch.hpp"

#include <weft/fabric/detail/device_names.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {
namespace {

const TextParameter kWatch =
    declare("watch", "none",
            "The name of a switch whose own figures are reported, as the `watched` metrics.")
        .or_word("none");

const Metric kWatchedPeak("watched.peak_bytes",
                          "The peak memory in use in the switch that `watch` names.");
const Metric kWatchedDrops("watched.drops", "The packets that the watched switch dropped.");
const Metric kWatchedPauses("watched.pauses",
                            "The PFC frames with which the watched switch paused a peer.");

std::optional<NodeId> watched_switch(const Settings& settings, const Topology& topology) {
  const auto name = settings.find(kWatch);
  try {
    return name ? std::optional(switch_named(topology, *name)) : std::nullopt;
  } catch (const ValueError& error) {
    throw settings.error(kWatch, error);
  }
}

const PlanAmendments::Shipped kCheckWatch("watch", [](const Settings& settings, FabricPlan& plan) {
  watched_switch(settings, plan.topology);
});

}  // namespace

void report_watched_switch(const Testbench& bench, Picoseconds now, Metrics& metrics) {
  const auto node = watched_switch(bench.plan().scenario.settings, bench.plan().fabric.topology);
  if (!node) return;
  Measurements own;
  const DeviceSnapshot device = bench.packet_network().node(*node).snapshot({own, now});
  std::int64_t drops = 0;
  std::int64_t pauses = 0;
  for (const PortSnapshot& port : device.ports) {
    drops += port.counters.total_drops();
    pauses += port.counters.pauses_sent;
  }
  metrics.set(kWatchedPeak, own.amount_of(kBufferPeakCounter));
  metrics.set(kWatchedDrops, drops);
  metrics.set(kWatchedPauses, pauses);
}

}  // namespace weft
