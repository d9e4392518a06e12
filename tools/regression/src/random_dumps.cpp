// Writes a random fabric in the formats of the files that an operator would have.

#include "random_dumps.hpp"

namespace weft {
namespace {

using Peer = Cabling::Peer;

int lid_of(const Cabling& cabling, const Peer& node) {
  return 1 + node.index + (node.is_host ? static_cast<int>(cabling.peers.size()) : 0);
}

std::string name_of(const Peer& node) {
  return fmt::format("{}{}", node.is_host ? 'h' : 's', node.index);
}

/// Calls `visit(near, far)` for each port of a switch.
template <class Visit>
void for_each_port(const Cabling& cabling, int index, Visit visit) {
  int port = 0;
  for (const Peer& far : cabling.peers[index]) visit(Peer{false, index, ++port}, far);
}

std::string ibsim_text(const Cabling& cabling) {
  std::string text;
  for (int host = 0; host < cabling.hosts; ++host) text += fmt::format("Hca 1 \"h{}\"\n", host);
  for (int index = 0; index < static_cast<int>(cabling.peers.size()); ++index) {
    text += fmt::format("\nSwitch {} \"s{}\"\n", cabling.peers[index].size(), index);
    for_each_port(cabling, index, [&](const Peer& near, const Peer& far) {
      text += fmt::format("[{}] \"{}\"[{}]\n", near.port, name_of(far), far.port);
    });
  }
  return text;
}

/// A node's GUID is its LID.
std::string iblinkinfo_text(const Cabling& cabling) {
  const auto line = [&](const Peer& near, const Peer& far) {
    return fmt::format("{} {}[  ] ==( 4X 106.25 Gbps Active/ LinkUp)==> {} {}[  ] \"{}\" ( )\n",
                       lid_of(cabling, near), near.port, lid_of(cabling, far), far.port,
                       name_of(far));
  };
  std::string switches;
  std::string hosts;
  for (int index = 0; index < static_cast<int>(cabling.peers.size()); ++index) {
    switches += fmt::format("Switch: {:#x} s{}:\n", index + 1, index);
    for_each_port(cabling, index, [&](const Peer& own, const Peer& peer) {
      switches += line(own, peer);
      if (peer.is_host)
        hosts +=
            fmt::format("CA: {}:\n{:#x} {}", name_of(peer), lid_of(cabling, peer), line(peer, own));
    });
  }
  return switches + hosts;
}

/// For each switch, the ports that are in a spanning tree. Routes along a spanning tree cannot
/// deadlock.
std::vector<std::set<int>> spanning_tree(const Cabling& cabling, int root) {
  std::vector<std::set<int>> ports(cabling.peers.size());
  std::vector<int> reached{root};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for_each_port(cabling, reached[next], [&](const Peer& near, const Peer& far) {
      if (far.is_host || far.index == root || !ports[far.index].empty()) return;
      ports[near.index].insert(near.port);
      ports[far.index].insert(far.port);
      reached.push_back(far.index);
    });
  }
  return ports;
}

std::string forwarding_tables_text(const Cabling& cabling, int root) {
  const std::vector<std::set<int>> tree = spanning_tree(cabling, root);
  std::vector<std::string> tables(tree.size());
  const auto add_entries = [&](const Peer& last_hop, const Peer& host) {
    for (std::vector<Peer> exits{last_hop}; !exits.empty();) {
      const Peer exit = exits.back();
      exits.pop_back();
      tables[exit.index] += fmt::format("{:#06x} {:03}\n", lid_of(cabling, host), exit.port);
      for (const int port : tree[exit.index]) {
        if (port != exit.port) exits.push_back(cabling.peers[exit.index][port - 1]);
      }
    }
  };
  for (int index = 0; index < static_cast<int>(tree.size()); ++index) {
    for_each_port(cabling, index, [&](const Peer& near, const Peer& far) {
      if (far.is_host) add_entries(near, far);
    });
  }
  std::string text;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    text += fmt::format("Unicast lids [0-{0}] of switch Lid {1} guid {1:#x} ('s{2}'):\n{3}",
                        tables.size() + cabling.hosts, index + 1, index, tables[index]);
  }
  return text;
}

}  // namespace

void Cabling::add_host(int edge) { peers[edge].push_back({true, hosts++, 1}); }

void Cabling::join(int one, int other) {
  peers[one].push_back({false, other, static_cast<int>(peers[other].size()) + 1});
  peers[other].push_back({false, one, static_cast<int>(peers[one].size())});
}

void add_dumps(RandomDraft& draft, const Cabling& cabling) {
  draft.hosts = cabling.hosts;
  draft.set("fabric.topology", "file");
  draft.set("fabric.file", draft.topology_name);
  draft.topology_text = draft.chance(0.4) ? iblinkinfo_text(cabling) : ibsim_text(cabling);
  if (!draft.chance(0.4)) return;
  draft.set("fabric.routing_engine", "file");
  draft.set("fabric.routes", draft.topology_name + ".lfts");
  draft.routes_text =
      forwarding_tables_text(cabling, draft.between(0, static_cast<int>(cabling.peers.size()) - 1));
}

}  // namespace weft
