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

}  // namespace weft
