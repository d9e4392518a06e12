#include <fmt/format.h>

#include <weft/analysis/detail/audit.hpp>
#include <weft/base/detail/text.hpp>

#include "port_sums.hpp"

namespace weft {

void audit(const NetworkSnapshot& network, bool is_drained, Findings& findings) {
  const Topology& topology = network.plan.topology;
  const auto violate = [&](const std::string& where, const std::vector<std::string>& messages) {
    for (const std::string& message : messages) findings.push_back({"violation", where, message});
  };
  violate("", network.violations);
  for (NodeId node = 0; node < topology.node_count(); ++node)
    violate(topology.node(node).name, network.devices[node].violations);

  const auto [sent, arrived, held] = network.packets;
  if (const std::int64_t dropped = sum_over_ports(network, &PortCounters::total_drops);
      sent != arrived + dropped + held)
    violate("",
            {fmt::format("packets are not conserved: {} sent, {} arrived, {} dropped, {} in flight",
                         sent, arrived, dropped, held)});
  if (network.wrong_bytes > 0)
    violate("", {counted(network.wrong_bytes, "byte") + " arrived wrong"});
  if (!is_drained) return;

  violate("", network.leaks);
  for (NodeId node = 0; node < topology.node_count(); ++node)
    violate(topology.node(node).name, network.devices[node].leaks);
  const DownLinks down = links_down(network.plan.faults, topology, kLatestTime, false);
  network.for_each_port([&](PortRef end, const PortCounters&) {
    if (!network.port(end).is_at_rest && down.count(end) == 0)
      violate(topology.describe_port(end), {"a credit or a resume never came back"});
  });
}

}  // namespace weft
