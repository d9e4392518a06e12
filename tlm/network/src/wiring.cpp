#include <set>

#include <fmt/format.h>

#include <weft/base/random.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/link/port.hpp>
#include <weft/network/wiring.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxViolationsKept = 10;

/// Calls `visit(end, far)` once for each end of each link.
template <class Visit>
void for_each_end(const Topology& topology, Visit visit) {
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < topology.node(end.node).ports.size(); ++end.port)
      visit(end, topology.far_end(end));
  }
}

bool has_taken_packets(const LinkElement& element) {
  PortCounters counters;
  element.add_counts(counters, counters);
  return element.packets().consumed + counters.total_drops() > 0;
}

}  // namespace

/// The sockets by which a LinkCut is bound to a module. Their target is known only once all sockets
/// are bound, so calls are forwarded through this object.
struct Wiring::CutSockets final : LinkEndpoint {
  CutSockets(const std::string& name, LinkCut& cut) : sockets(name, cut) { cut.announce_to(*this); }

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override {
    return sockets.tx->nb_transport_fw(transfer, phase, delay);
  }

  LinkSockets sockets;
};

Wiring::Wiring(const NetworkContext& context, std::function<PayloadPool&(PartitionId)> payloads_of)
    : context_(context),
      plan_(context.plan),
      payloads_of_(std::move(payloads_of)),
      cuts_(context.partition_map.count()),
      violations_(context.partition_map.count()) {
  for (const PlannedElement& element : plan_.elements) {
    const std::string name = "element_" + element.name;
    owned_.push_back(element.make(
        {name.c_str(), context.partitions.scheduler(context.partition_map.of(element.end.node)),
         plan_.link, plan_.port_config(element.end), Random(plan_.seed, name).bits(),
         reporter_at(element.end)}));
    insert(element.end, *owned_.back());
  }
  if (plan_.checks_links) add_checkers();
}

Wiring::~Wiring() {
  destroy_in_reverse(cut_sockets_);
  destroy_in_reverse(owned_);
}

void Wiring::insert(PortRef end, LinkElement& element) {
  if (is_bound_) throw std::logic_error("an element must go into its link during elaboration");
  elements_[end].push_back(&element);
  if (dynamic_cast<const LinkTap*>(&element) == nullptr) holders_.push_back(&element);
}

/// A link gets one checker. If an element alters its frames, each end gets a checker, so that each
/// device is judged by the frames that it really receives.
void Wiring::add_checkers() {
  std::set<PortRef> altered;
  for (const PlannedElement& element : plan_.elements) {
    if (element.alters_frames) altered.insert({element.end, plan_.topology.far_end(element.end)});
  }
  for_each_end(plan_.topology, [&](PortRef end, PortRef far) {
    const bool is_altered = altered.count(end) != 0;
    if (is_altered || end < far) add_checker(end, !is_altered);
  });
}

void Wiring::add_checker(PortRef end, bool judges_both_sides) {
  const std::string name =
      fmt::format("{}_port{}_checker", plan_.topology.node(end.node).name, end.port);
  auto checker = std::make_unique<LinkChecker>(name.c_str(), plan_.link, plan_.port_config(end),
                                               reporter_at(end));
  if (!judges_both_sides) checker->judge_only_side_0();
  insert(end, *owned_.emplace_back(std::move(checker)));
}

std::function<void(const std::string&)> Wiring::reporter_at(PortRef end) {
  return [this, partition = context_.partition_map.of(end.node)](const std::string& violation) {
    std::multiset<Violation>& kept = violations_[partition];
    kept.emplace(context_.partitions.scheduler(partition).now(), violation);
    if (kept.size() > kMaxViolationsKept) kept.erase(std::prev(kept.end()));
  };
}

void Wiring::bind(const std::vector<std::unique_ptr<NodeModule>>& devices) {
  is_bound_ = true;
  for_each_end(plan_.topology, [&](PortRef end, PortRef far) {
    if (end < far) join(*devices[end.node], *devices[far.node], end);
  });
}

void Wiring::join(NodeModule& near, NodeModule& far, PortRef end) {
  const PortRef far_end = plan_.topology.far_end(end);
  if (context_.partition_map.of(end.node) != context_.partition_map.of(far_end.node)) {
    LinkCut& near_cut = add_cut(near, end);
    return LinkCut::join(near_cut, add_cut(far, far_end));
  }
  Port* near_port = bare_port(near, end);
  Port* far_port = bare_port(far, far_end);
  if (near_port != nullptr && far_port != nullptr) {
    near_port->connect(*far_port);
    return far_port->connect(*near_port);
  }
  const LinkSide near_side = bind_elements(near, end);
  bind_link(near_side, bind_elements(far, far_end));
}

/// Returns the port if it can be connected directly. Returns null if the port has sockets, or needs
/// them for an element.
Port* Wiring::bare_port(NodeModule& device, PortRef end) const {
  Port* port = device.find_port(end.port);
  return port == nullptr || port->has_sockets() || elements_.count(end) != 0 ? nullptr : port;
}

/// Binds a port to the elements next to it. Returns the sockets that then face the middle of the
/// link.
LinkSide Wiring::bind_elements(NodeModule& device, PortRef end) {
  const LinkSide port = device.sockets(end.port);
  const auto entry = elements_.find(end);
  if (entry == elements_.end()) return port;
  const std::vector<LinkElement*>& chain = entry->second;
  bind_link(port, chain.back()->sockets(0));
  for (std::size_t i = 1; i < chain.size(); ++i)
    bind_link(chain[i]->sockets(1), chain[i - 1]->sockets(0));
  return chain.front()->sockets(1);
}

LinkCut& Wiring::add_cut(NodeModule& device, PortRef end) {
  const PartitionId partition = context_.partition_map.of(end.node);
  LinkCut& cut =
      cuts_[partition].emplace_back(context_.partitions, partition, payloads_of_(partition),
                                    plan_.port_config(end).near.ingress_ps);
  if (Port* port = bare_port(device, end)) {
    port->connect(cut);
    cut.announce_to(*port);
    return cut;
  }
  const LinkSide side = bind_elements(device, end);
  const std::string name = fmt::format("{}_port{}_cut", device.basename(), end.port);
  bind_link(side, cut_sockets_.emplace_back(std::make_unique<CutSockets>(name, cut))->sockets);
  return cut;
}

Activity Wiring::activity() const {
  Activity all;
  for (const LinkElement* element : holders_) all += element->activity();
  return all;
}

void Wiring::add_to(NetworkSnapshot& snapshot) const {
  std::multiset<Violation> violations;
  for (const auto& of_partition : violations_)
    violations.insert(of_partition.begin(), of_partition.end());
  for (const auto& entry : violations) {
    if (snapshot.violations.size() < kMaxViolationsKept)
      snapshot.violations.push_back(entry.second);
  }
  const BlockReport report(snapshot.measurements, snapshot.now);
  const auto counters_at = [&](PortRef end) -> PortCounters& {
    return snapshot.devices[end.node].ports[end.port].counters;
  };
  for (const auto& [end, chain] : elements_) {
    for (const LinkElement* element : chain) {
      snapshot.packets += element->packets();
      element->add_counts(counters_at(end), counters_at(plan_.topology.far_end(end)));
      element->report(report.at_node(end.node).at_port(end.port));
      if (plan_.link.framing.flits && has_taken_packets(*element)) {
        snapshot.violations.push_back(
            fmt::format("{} dropped packets, but a link of flits never gives back their credits; "
                        "use link.loss or a link_errors fault",
                        element->basename()));
      }
    }
  }
}

}  // namespace weft
