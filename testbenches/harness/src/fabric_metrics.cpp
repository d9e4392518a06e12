// The `fabric.*` metrics, which describe the planned fabric and need no run.

#include <weft/fabric/detail/capacity.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {
namespace {

const Metric kHosts("fabric.hosts", "The number of hosts.");
const Metric kSwitches("fabric.switches", "The number of switches.");
const Metric kLinks("fabric.links", "The number of links, including those of hosts.");
const Metric kSubnets("fabric.subnets", "The number of InfiniBand subnets, if there are several.");
const Metric kRouters(
    "fabric.routers",
    "The number of routers between InfiniBand subnets. They count as switches too.");
const Metric kRoundTrip("fabric.round_trip_ns",
                        "The base round trip of the fabric. It is reported only if some window, "
                        "timeout or threshold is derived from it.");

const Metric kUnusedPorts("fabric.unused_ports",
                          "The switch-to-switch ports that no route between two hosts leaves by. "
                          "It is reported for a topology file with `static` routing.");

const Metric kBisection(
    "fabric.bisection_gbps",
    "The maximum rate at which the lower half of the hosts, by number, can send to the upper half. "
    "A mesh or torus is halved across its weakest dimension.");
const Metric kOversubscription(
    "fabric.oversubscription",
    "The rate that hosts can offer, divided by the rate that the fabric can carry. It is the worst "
    "ratio across the bisection or out of any one switch, and is at least 1.");

}  // namespace

Metrics RunPlan::fabric_metrics() const {
  Metrics metrics;
  metrics.set(kHosts, std::int64_t{fabric.topology.host_count()});
  metrics.set(kSwitches, std::int64_t{fabric.topology.switch_count()});
  metrics.set(kLinks, fabric.topology.link_count());
  if (fabric.topology.subnet_count > 1) {
    metrics.set(kSubnets, std::int64_t{fabric.topology.subnet_count});
    metrics.set(kRouters, static_cast<std::int64_t>(fabric.topology.routers().size()));
  }
  if (fabric.link.base_round_trip_ps > 0)
    metrics.set(kRoundTrip, in_ns(fabric.link.base_round_trip_ps));
  if (fabric.unused_ports) metrics.set(kUnusedPorts, *fabric.unused_ports);
  const Capacity capacity(fabric.topology);
  metrics.set(kBisection, ratio(capacity.bisection, kGbps));
  metrics.set(kOversubscription, capacity.oversubscription);
  return metrics;
}

}  // namespace weft
