#include "unseen_limits.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/fabric/detail/link_buffers.hpp>

namespace weft {
namespace {

/// Keeps the port that reaches the lowest share of its line rate.
struct WorstShare {
  void offer(double other_share, PortRef other_end) {
    if (other_share < share) *this = {other_share, other_end};
  }

  double share = 1;
  PortRef end{};
};

/// The share of the line rate that the credits allow on the link into a port.
double share_that_credits_allow(const FabricPlan& plan, PortRef end) {
  const LinkConfig& link = plan.link;
  if (link.credited_lanes(plan.topology.link(end).cable) == 0) return 1;
  const PortConfig port = plan.port_config(end);
  const CreditLoop loop(link, port,
                        port.near.is_host ? Picoseconds{0}
                                          : switch_transit_ps(plan.switch_config(end.node).pipeline,
                                                              link, port.cable));
  return ratio(std::min(port.near.lane_blocks, link.max_credits()), loop.blocks);
}

/// The share of the line rate that a switch's busiest pipeline allows, with all of its ports in
/// use.
double share_that_pipelines_allow(const FabricPlan& plan, NodeId node) {
  const PipelineConfig& config = plan.switch_config(node).pipeline;
  std::vector<BitsPerSecond> rates;
  for (const Topology::Link& port : plan.topology.node(node).ports)
    rates.push_back(port.cable.rate);
  const std::vector<PipelineId> pipelines = config.pipelines_of(rates);
  std::vector<double> packets_per_cycle(rates.size());
  double share = 1;
  for (std::size_t port = 0; port < rates.size(); ++port) {
    double& offered = packets_per_cycle.at(pipelines[port]);
    offered += ratio(rates[port], config.clock) /
               static_cast<double>(8 * plan.link.framing.largest_wire_bytes());
    for (const auto& limit : {config.packets_per_cycle, config.egress_packets_per_cycle})
      share = std::min(share, limit.value_or(offered) / offered);
  }
  return share;
}

}  // namespace

void warn_of_unseen_limits(FabricPlan& plan) {
  const Topology& topology = plan.topology;
  WorstShare credits;
  WorstShare pipelines;
  WorstShare losses;
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    if (!topology.is_host(end.node))
      pipelines.offer(share_that_pipelines_allow(plan, end.node), end);
    for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
      credits.offer(share_that_credits_allow(plan, end), end);
      losses.offer(1 - topology.link(end).cable.loss, end);
    }
  }
  const auto warn = [&](const std::string& where, const std::string& limit) {
    plan.findings.push_back({"warning", where, limit + "; the flow level does not see that"});
  };
  if (credits.share < 1) {
    warn(topology.describe_port(credits.end),
         fmt::format("its credits cover only {:.2g}% of its link's round trip, so packets can fall "
                     "below line rate",
                     std::min(99.0, 100 * credits.share)));
  }
  if (pipelines.share < 1) {
    warn(topology.node(pipelines.end.node).name,
         fmt::format("a pipeline takes only {:.2g}% of the full packets that its ports can carry",
                     std::min(99.0, 100 * pipelines.share)));
  }
  if (losses.share < 1) warn(topology.describe_port(losses.end), "its link corrupts frames");
}

}  // namespace weft
