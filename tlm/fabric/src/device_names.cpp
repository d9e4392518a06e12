#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/fabric/detail/device_names.hpp>

namespace weft {

NodeId device_named(const Topology& topology, std::string_view name) {
  const std::string wanted = lowercase(trim(name));
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (topology.node(node).name == wanted) return node;
  }
  std::vector<std::string> names;
  names.reserve(topology.node_count());
  for (NodeId node = 0; node < topology.node_count(); ++node)
    names.push_back(topology.node(node).name);
  const auto meant = nearest(wanted, names);
  throw ValueError("there is no device named " + excerpt(trim(name)),
                   meant ? "did you mean " + *meant + "?" : "`weft topology` shows the names");
}

NodeId switch_named(const Topology& topology, std::string_view name) {
  const NodeId node = device_named(topology, name);
  if (!topology.is_host(node)) return node;
  throw ValueError(topology.node(node).name + " is a host",
                   "name a switch; `weft topology` shows the names");
}

PortRef link_named(const Topology& topology, std::string_view text) {
  const std::vector<std::string> names = split(without_brackets(text), ',');
  if (names.size() != 2)
    throw ValueError("a link has two ends", R"(write link = ["leaf0", "spine1"])");
  PortRef end{device_named(topology, names[0]), 0};
  const NodeId peer = device_named(topology, names[1]);
  for (; end.port < topology.node(end.node).ports.size(); ++end.port) {
    if (topology.link(end).peer == peer) return end;
  }
  throw ValueError(
      fmt::format("{} has no link to {}", topology.node(end.node).name, topology.node(peer).name),
      "`weft topology` shows the links");
}

}  // namespace weft
