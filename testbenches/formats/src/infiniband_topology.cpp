#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/topology_files.hpp>

#include "infiniband_dumps.hpp"
#include "infiniband_listing.hpp"
#include "server_order.hpp"

namespace weft {
namespace {

/// Builds a topology from the hosts, switches and links of a listing.
class ListedFabric {
 public:
  using Kind = InfinibandListing::Kind;
  using Link = InfinibandListing::Link;
  using Node = InfinibandListing::Node;
  using Tally = InfinibandListing::Tally;

  ListedFabric(InfinibandListing listing, Origin end, const CableMaker& make_cable)
      : listing_(std::move(listing)),
        origin_(std::move(end)),
        make_cable_(make_cable),
        is_rate_overruled_(make_cable(kSlowestRate, {}).rate == make_cable(kFastestRate, {}).rate) {
  }

  /// Throws ValueError. `origin` then gives the line that caused the error.
  InfinibandDump build(std::int64_t gpus_per_server) {
    complete_links();
    std::vector<const Node*> kept = hosts_in_order();
    Topology topology(static_cast<std::int64_t>(kept.size()));
    if (gpus_per_server > 1) order_by_server(kept, gpus_per_server);
    for (const Kind kind : {Kind::kSwitch, Kind::kRouter}) {
      for (const Node& node : listing_.nodes) {
        if (node.kind == kind) kept.push_back(&node);
      }
    }
    topology.add_switches("switch", static_cast<std::int64_t>(kept.size()) - topology.host_count());
    for (const Node* node : kept) {
      const auto id = static_cast<NodeId>(ids_.size());
      ids_[node->id] = id;
      topology.node(id).guid = node->guid;
      topology.node(id).label =
          node->label.empty() ? node->id : node->label + " (" + node->id + ")";
      topology.node(id).is_router = node->kind == Kind::kRouter;
      if (topology.node(id).is_router) name_router(*node, topology.node(id));
    }
    for (const Node* node : kept) connect(topology, *node);
    topology.warnings = warnings();
    return {std::move(topology), origin_.source, std::move(routers_)};
  }

  const Origin& origin() const { return origin_; }

 private:
  static bool is_host(const Node& node) {
    return node.kind == Kind::kAdapter &&
           lowercase(node.label).find("aggregation node") == std::string::npos;
  }

  static void check_port(const Node& node, int port) {
    if (!node.port_count || port <= *node.port_count) return;
    throw ValueError(fmt::format("{} has no port {}: line {} gives it {}", excerpt(node.id), port,
                                 node.line, counted(*node.port_count, "port")),
                     "correct the port, or that count");
  }

  /// Names a router so that dumps can be joined at it. iblinkinfo and a port listing give only a
  /// port's GUID, which differs from subnet to subnet, so for those the description is used.
  void name_router(const Node& listed, Topology::Node& router) {
    if (starts_with(listed.id, "0x") && !listed.label.empty()) {
      router.guid = 0;
      router.label = listed.label;
    }
    routers_.try_emplace(router.label, InfinibandDump::Router{listed.line});
  }

  Node& peer_of(const Link& link) { return listing_.nodes[listing_.places.at(link.peer)]; }

  /// Adds the other end of each link that is listed only once. If both ends are listed, they must
  /// agree.
  void complete_links() {
    for (const Node& node : listing_.nodes) {
      for (const auto& [port, link] : node.links) {
        origin_.line = link.line;
        if (listing_.places.count(link.peer) == 0) {
          throw ValueError(fmt::format("port {} leads to {}, which the file does not define", port,
                                       excerpt(link.peer)),
                           "add that node's record, or remove this line");
        }
        Node& peer = peer_of(link);
        check_port(node, port);
        check_port(peer, link.peer_port);
        const Link& back =
            peer.links.emplace(link.peer_port, Link{node.id, port, link.speed, link.line})
                .first->second;
        if (back.peer != node.id || back.peer_port != port || back.speed.contradicts(link.speed)) {
          throw ValueError(
              fmt::format("line {} describes this link's other end differently", back.line),
              "make the two agree");
        }
      }
    }
  }

  /// Returns the hosts, sorted by the switch and the port to which each is first linked.
  std::vector<const Node*> hosts_in_order() {
    std::vector<const Node*> hosts;
    for (const Node& node : listing_.nodes) {
      if (is_host(node)) hosts.push_back(&node);
    }
    const auto place = [&](const Node* host) {
      for (const auto& [port, link] : host->links) {
        if (link.peer != host->id && peer_of(link).kind != Kind::kRouter)
          return std::pair(listing_.places.at(link.peer), link.peer_port);
      }
      return std::pair(listing_.nodes.size(), 0);
    };
    std::stable_sort(hosts.begin(), hosts.end(),
                     [&](auto* a, auto* b) { return place(a) < place(b); });
    return hosts;
  }

  void order_by_server(std::vector<const Node*>& hosts, std::int64_t gpus_per_server) {
    std::vector<std::string> descriptions;
    descriptions.reserve(hosts.size());
    for (const Node* host : hosts)
      descriptions.push_back(host->label.empty() ? host->id : host->label);
    const ServerOrder order(descriptions, gpus_per_server);
    const std::vector<const Node*> by_switch = hosts;
    for (std::size_t i = 0; i < hosts.size(); ++i) hosts[i] = by_switch[order.places[i]];
    server_warning_ = order.warning;
  }

  void connect(Topology& topology, const Node& node) {
    const NodeId id = ids_.at(node.id);
    for (const auto& [port, link] : node.links) {
      if (link.peer == node.id && port <= link.peer_port) loopbacks_.add(link.line);
      const auto peer = ids_.find(link.peer);
      if (peer == ids_.end() || peer->second <= id) continue;
      const Link& back = peer_of(link).links.at(link.peer_port);
      origin_.line = std::min(link.line, back.line);
      const Topology::Node& far = topology.node(peer->second);  // routers come last
      topology.connect(id, peer->second,
                       far.is_router ? cable_to_router(far, link.speed, back.speed)
                                     : cable_of(link.speed, back.speed));
      topology.node(id).ports.back().number = port;
      topology.node(peer->second).ports.back().number = link.peer_port;
    }
  }

  Cable cable_to_router(const Topology::Node& router, const PortSpeed& near, const PortSpeed& far) {
    try {
      if (!is_rate_overruled_) return cable_of(near, far);
    } catch (const ValueError& error) {
      routers_[router.label].error = error.at(origin_);
    }
    return make_cable_({}, {});
  }

  Cable cable_of(const PortSpeed& near, const PortSpeed& far) {
    const Cable unlisted = make_cable_({}, {});
    if (is_rate_overruled_) {
      if (near.is_unknown_with(far)) unknown_speeds_.add(origin_.line);
      return unlisted;
    }
    const auto rate = near.rate_with(far, unlisted.rate);
    if (rate && (*rate < kSlowestRate || *rate > kFastestRate))
      throw ValueError("the link's rate is out of range", "use 1Mbps to 6.4Tbps");
    return make_cable_(rate, {});
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> texts;
    const auto warn = [&](const Tally& tally, const std::string& noun, const std::string& text) {
      if (tally.count == 0) return;
      texts.push_back(fmt::format(
          "{}: {}{}", Origin{origin_.source, tally.first_line}.text(), text,
          tally.count == 1 ? "" : fmt::format(" ({} in all)", counted(tally.count, noun))));
    };
    warn(listing_.terminal_lines, "line",
         "this line is left out, as a terminal's prompt or message");
    warn(listing_.inactive_links, "link",
         "this link is not active, and is simulated as if it were");
    warn(listing_.unlisted_adapters, "port",
         "the file lists only switches, so this peer is taken for an adapter with one port");
    warn(loopbacks_, "cable", "this loopback cable is left out, since no route uses it");
    warn(unknown_speeds_, "link", "this link's speed is unknown, and it runs at link.rate");
    if (!server_warning_.empty()) texts.push_back(origin_.source + ": " + server_warning_);
    return texts;
  }

  InfinibandListing listing_;
  Origin origin_;
  const CableMaker& make_cable_;
  bool is_rate_overruled_;  ///< link.rate holds for every link, whatever the file lists
  std::map<std::string, NodeId> ids_;
  std::map<std::string, InfinibandDump::Router> routers_;
  Tally loopbacks_;
  Tally unknown_speeds_;
  std::string server_warning_;
};

}  // namespace

InfinibandDump InfinibandDump::read(RowReader& rows, const CableMaker& make_cable,
                                    std::int64_t gpus_per_server) {
  InfinibandListing listing = InfinibandListing::read(rows);
  if (listing.nodes.empty()) {
    rows.refuse("the file lists no node",
                "give an ns-3, ibnetdiscover, iblinkinfo, ibsim or htsim file");
  }
  ListedFabric fabric(std::move(listing), rows.origin(), make_cable);
  try {
    return fabric.build(gpus_per_server);
  } catch (const ValueError& error) {
    throw error.at(fabric.origin());
  }
}

}  // namespace weft
