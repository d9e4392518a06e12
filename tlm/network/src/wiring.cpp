#include <set>

#include <fmt/format.h>

#include <weft/base/random.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/network/wiring.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxViolationsKept = 10;

}  // namespace

Wiring::Wiring(Scheduler& scheduler, const FabricPlan& plan) : plan_(plan) {
  for (const PlannedElement& element : plan.elements) {
    const std::string name = "element_" + element.name;
    owned_.push_back(
        element.make({name.c_str(), scheduler, plan.link, plan.port_config(element.end),
                      Random(plan.seed, name).bits(),
                      [this](const std::string& violation) { keep_violation(violation); }}));
    insert(element.end, *owned_.back());
  }
  if (plan.checks_links) add_checkers();
}

void Wiring::insert(PortRef end, LinkElement& element) {
  if (is_bound_) throw std::logic_error("an element must go into its link during elaboration");
  elements_[end].push_back(&element);
  if (dynamic_cast<const LinkTap*>(&element) == nullptr) holders_.push_back(&element);
}

/// Where an element alters frames, each device is judged by what it is really sent.
void Wiring::add_checkers() {
  std::set<PortRef> altered;
  for (const PlannedElement& element : plan_.elements) {
    if (element.alters_frames) altered.insert({element.end, plan_.topology.far_end(element.end)});
  }
  for (PortRef end; end.node < plan_.topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < plan_.topology.node(end.node).ports.size(); ++end.port) {
      const bool is_altered = altered.count(end) != 0;
      if (is_altered || end < plan_.topology.far_end(end)) add_checker(end, !is_altered);
    }
  }
}

void Wiring::add_checker(PortRef end, bool judges_both_sides) {
  const std::string name =
      fmt::format("{}_port{}_checker", plan_.topology.node(end.node).name, end.port);
  auto checker = std::make_unique<LinkChecker>(
      name.c_str(), plan_.link, plan_.port_config(end),
      [this](const std::string& violation) { keep_violation(violation); });
  if (!judges_both_sides) checker->judge_only_side_0();
  insert(end, *owned_.emplace_back(std::move(checker)));
}

void Wiring::keep_violation(const std::string& violation) {
  if (violations_.size() < kMaxViolationsKept) violations_.push_back(violation);
}

void Wiring::bind(const std::vector<std::unique_ptr<NodeModule>>& devices) {
  is_bound_ = true;
  // Binds an end's elements to its port, and returns the sockets that face the middle of the link.
  const auto chain_from = [&](PortRef end) {
    const LinkSide port = devices[end.node]->sockets(end.port);
    const auto entry = elements_.find(end);
    if (entry == elements_.end()) return port;
    const std::vector<LinkElement*>& chain = entry->second;
    bind_link(port, chain.back()->sockets(0));
    for (std::size_t i = 1; i < chain.size(); ++i)
      bind_link(chain[i]->sockets(1), chain[i - 1]->sockets(0));
    return chain.front()->sockets(1);
  };
  for (PortRef end; end.node < devices.size(); ++end.node) {
    for (end.port = 0; end.port < plan_.topology.node(end.node).ports.size(); ++end.port) {
      if (const PortRef far = plan_.topology.far_end(end); end < far)
        bind_link(chain_from(end), chain_from(far));
    }
  }
}

std::int64_t Wiring::packets_held() const {
  std::int64_t packets = 0;
  for (const LinkElement* element : holders_) packets += element->packets().held;
  return packets;
}

void Wiring::add_to(NetworkSnapshot& snapshot) const {
  snapshot.violations = violations_;
  const BlockReport report(snapshot.measurements, snapshot.now);
  for (const auto& [end, chain] : elements_) {
    for (const LinkElement* element : chain) {
      snapshot.packets += element->packets();
      element->report(report.at_node(end.node).at_port(end.port));
    }
  }
}

}  // namespace weft
