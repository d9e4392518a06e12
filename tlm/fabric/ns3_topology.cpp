#include <cctype>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/fabric/topology_files.hpp>

namespace weft {
namespace {

struct Header {
  std::int64_t nodes;
  std::int64_t switches;
  std::int64_t links;
};

/// PowerTCP puts a count of top-of-rack switches before the links, and Reverie adds two rates.
Header read_header(RowReader& rows) {
  if (!rows.next()) rows.refuse("the file is empty", "begin it with \"nodes switches links\"");
  const std::size_t fields = rows.fields().size();
  if (fields != 4 && fields != 6) rows.expect_layout("nodes switches links");
  if (fields == 6 && std::isdigit(static_cast<unsigned char>(rows.fields()[5][0])) == 0) {
    rows.refuse("this is a SimAI topology, whose NVLink Weft does not model", "use an ns-3 one");
  }
  const std::int64_t nodes = rows.integer(0, "the node count", 2, kMostHosts + kMostSwitches);
  return {nodes, rows.integer(1, "the switch count", 0, nodes),
          rows.integer(fields == 3 ? 2 : 3, "the link count", 0, kMostLinks)};
}

std::vector<bool> read_switch_numbers(RowReader& rows, const Header& header) {
  std::vector<bool> is_switch(static_cast<std::size_t>(header.nodes));
  for (std::int64_t listed = 0; listed < header.switches;) {
    const bool has_row = rows.next();
    listed += static_cast<std::int64_t>(rows.fields().size());
    if (!has_row || listed > header.switches) {
      rows.refuse(fmt::format("the list of switches does not have the {} that the header declares",
                              header.switches),
                  "list each switch's number once, after the header");
    }
    for (std::size_t field = 0; field < rows.fields().size(); ++field) {
      const auto number =
          static_cast<std::size_t>(rows.integer(field, "switch", 0, header.nodes - 1));
      if (is_switch[number]) {
        rows.refuse(fmt::format("switch {} is listed twice", number), "list each switch once");
      }
      is_switch[number] = true;
    }
  }
  return is_switch;
}

BitsPerSecond parse_link_rate(const std::string& text) {
  const bool is_bare = std::isdigit(static_cast<unsigned char>(text.back())) != 0 &&
                       std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  const BitsPerSecond rate = parse_rate(is_bare ? text + "bps" : text);
  if (rate >= kSlowestRate && rate <= kFastestRate) return rate;
  throw ValueError(excerpt(text) + " is out of range", "use 1Mbps to 6.4Tbps");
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

}  // namespace

Topology read_ns3_topology(RowReader& rows, const CableMaker& make_cable) {
  const Header header = read_header(rows);
  const std::vector<bool> is_switch = read_switch_numbers(rows, header);
  try {
    Topology topology(header.nodes - header.switches);
    NodeId next_host = 0;
    NodeId next_switch = topology.add_switches("switch", header.switches);
    std::vector<NodeId> node_of;
    for (const bool listed : is_switch) {
      node_of.push_back(listed ? next_switch++ : next_host++);
      topology.host_of_file_node.push_back(listed ? std::nullopt : std::optional(node_of.back()));
    }
    const auto node_in = [&](std::size_t field) {
      return node_of[static_cast<std::size_t>(rows.integer(field, "node", 0, header.nodes - 1))];
    };
    for (std::int64_t read = 0; read < header.links; ++read) {
      rows.expect_row(read, header.links, "link");
      rows.join_units();
      rows.expect_layout("a b rate delay error_rate");
      Cable cable = make_cable(rows.parse(2, "rate", parse_link_rate),
                               rows.parse(3, "delay", parse_link_delay));
      cable.loss = rows.parse(4, "error rate", parse_error_rate);
      topology.connect(node_in(0), node_in(1), cable);
    }
    return topology;
  } catch (const ValueError& fault) {
    throw fault.at(rows.origin());
  }
}

}  // namespace weft
