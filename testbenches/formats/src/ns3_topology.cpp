#include <cctype>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/topology_files.hpp>

#include "simai_servers.hpp"

namespace weft {
namespace {

struct Header {
  std::int64_t nodes;
  std::int64_t switches;
  std::int64_t links;
  // Only SimAI's files give these.
  std::int64_t nvswitches = 0;
  std::int64_t gpus_per_server = 1;

  std::int64_t hosts() const { return nodes - switches - nvswitches; }
};

enum class Role : std::uint8_t { kHost, kSwitch, kNvswitch };

BitsPerSecond parse_link_rate(const std::string& text, bool is_nvlink) {
  const bool is_bare = std::isdigit(static_cast<unsigned char>(text.back())) != 0 &&
                       std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  const BitsPerSecond rate = parse_rate(is_bare ? text + "bps" : text);
  if (rate >= kSlowestRate && rate <= kFastestRate * (is_nvlink ? 100 : 1)) return rate;
  throw ValueError(excerpt(text) + " is out of range", "use 1Mbps to 6.4Tbps");
}

bool is_link_rate(const std::string& text) {
  try {
    return parse_link_rate(text, false) > 0;
  } catch (const ValueError&) {
    return false;
  }
}

/// Reads the first line. PowerTCP puts a count of top-of-rack switches before the count of links,
/// and Reverie adds two rates to that. SimAI's line also has six fields, but ends with a GPU's
/// name.
Header read_header(RowReader& rows) {
  if (!rows.next()) rows.refuse("the file is empty", "begin it with \"nodes switches links\"");
  if (rows.fields().size() > 6) rows.join_units();
  const std::size_t fields = rows.fields().size();
  if (fields != 4 && fields != 6) rows.expect_layout("nodes switches links");
  const std::int64_t nodes = rows.integer(0, "the node count", 2, 2 * kMaxHosts);
  if (fields == 6 && !is_link_rate(rows.fields()[5])) {
    const std::int64_t nvswitches = rows.integer(2, "the NVSwitch count", 0, nodes);
    return {nodes, rows.integer(3, "the switch count", 0, nodes - nvswitches),
            rows.integer(4, "the link count", 0, kMaxLinks), nvswitches,
            rows.integer(1, "the count of GPUs a server", 1, kMaxPorts)};
  }
  return {nodes, rows.integer(1, "the switch count", 0, nodes),
          rows.integer(fields == 3 ? 2 : 3, "the link count", 0, kMaxLinks)};
}

std::vector<Role> read_roles(RowReader& rows, const Header& header) {
  std::vector<Role> roles(static_cast<std::size_t>(header.nodes), Role::kHost);
  const std::int64_t declared = header.nvswitches + header.switches;
  for (std::int64_t listed = 0; listed < declared;) {
    if (!rows.next() || listed + static_cast<std::int64_t>(rows.fields().size()) > declared) {
      rows.refuse(fmt::format("the list of switches does not have the {} that the header declares",
                              declared),
                  "list each switch's number once, after the header");
    }
    for (std::size_t field = 0; field < rows.fields().size(); ++field) {
      const auto number =
          static_cast<std::size_t>(rows.integer(field, "switch", 0, header.nodes - 1));
      if (roles[number] != Role::kHost) {
        rows.refuse(fmt::format("switch {} is listed twice", number), "list each switch once");
      }
      roles[number] = listed++ < header.nvswitches ? Role::kNvswitch : Role::kSwitch;
    }
  }
  return roles;
}

Picoseconds parse_link_delay(const std::string& text) {
  const Picoseconds delay_ps = parse_duration(text);
  if (delay_ps <= kSecond) return delay_ps;
  throw ValueError(excerpt(text) + " is out of range", "use at most 1s");
}

double parse_error_rate(const std::string& text) {
  const double loss = parse_real(text);
  if (loss >= 0 && loss <= 0.99) return loss;
  throw ValueError(excerpt(text) + " is out of range", "use 0 to 0.99");
}

/// True if a valid link follows the declared number of links. Other text is no cause for a warning:
/// real files continue with prose, or with links between nodes that they do not have.
bool has_surplus_link(RowReader& rows, const Header& header) {
  try {
    if (!rows.next() || rows.fields().size() < 5) return false;
    rows.integer(0, "node", 0, header.nodes - 1);
    rows.integer(1, "node", 0, header.nodes - 1);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Topology read_ns3_topology(RowReader& rows, const CableMaker& make_cable) {
  const Header header = read_header(rows);
  const std::vector<Role> roles = read_roles(rows, header);
  try {
    Topology topology(header.hosts());
    SimaiServers servers(topology.host_count(), static_cast<HostId>(header.gpus_per_server));
    NodeId next_host = 0;
    NodeId next_switch = topology.add_switches("switch", header.switches);
    std::vector<NodeId> node_of;
    for (const Role role : roles) {
      node_of.push_back(role == Role::kHost     ? next_host++
                        : role == Role::kSwitch ? next_switch++
                                                : 0);
      topology.host_of_file_node.push_back(role == Role::kHost ? std::optional(node_of.back())
                                                               : std::nullopt);
    }
    for (std::int64_t read = 0; read < header.links; ++read) {
      rows.expect_row(read, header.links, "link");
      rows.join_units();
      rows.expect_layout("a b rate delay error_rate");
      std::int64_t a = rows.integer(0, "node", 0, header.nodes - 1);
      std::int64_t b = rows.integer(1, "node", 0, header.nodes - 1);
      if (roles[a] == Role::kNvswitch) std::swap(a, b);
      const bool is_nvlink = roles[b] == Role::kNvswitch;
      const BitsPerSecond rate = rows.parse(
          2, "rate", [&](const std::string& text) { return parse_link_rate(text, is_nvlink); });
      const Picoseconds delay_ps = rows.parse(3, "delay", parse_link_delay);
      const double loss = rows.parse(4, "error rate", parse_error_rate);
      if (!is_nvlink) {
        Cable cable = make_cable(rate, delay_ps);
        cable.loss = loss;
        topology.connect(node_of[a], node_of[b], cable);
      } else if (roles[a] == Role::kHost && loss == 0) {
        servers.add_link(node_of[a], b, rate, delay_ps);
      } else {
        rows.refuse("an NVSwitch is linked only to GPUs, and with no errors", "correct the link");
      }
    }
    topology.servers = servers.servers();
    if (has_surplus_link(rows, header)) {
      topology.warnings.push_back(
          fmt::format("{}: this link is not used, since the first line counts only {}",
                      rows.origin().text(), header.links));
    }
    return topology;
  } catch (const ValueError& error) {
    throw error.at(rows.origin());
  }
}

}  // namespace weft
