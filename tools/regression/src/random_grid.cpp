#include <vector>

#include <fmt/ranges.h>

#include "random_draft.hpp"

namespace weft {
namespace {

/// Chooses the dimensions for 2 to 18 switches. The first two switches are always neighbours.
std::vector<int> choose_sizes(RandomDraft& draft) {
  std::vector<int> sizes{draft.between(2, 7)};
  int switches = sizes.front();
  for (int more = draft.between(0, 2); more > 0; --more)
    switches *= sizes.emplace_back(draft.between(1, std::min(5, 18 / switches)));
  return sizes;
}

/// Each packet goes two hops along x. Without datelines, this pattern can deadlock a ring.
void add_ring_traffic(RandomDraft& draft, int hosts_per_switch) {
  draft.set("traffic.ring.pattern", "shift");
  draft.set("traffic.ring.offset", 2 * hosts_per_switch);
  draft.set("traffic.ring.size", draft.one_of({"24KiB", "96KiB"}));
  draft.expect_flows("traffic.ring.", draft.hosts);
}

}  // namespace

void add_random_grid(RandomDraft& draft) {
  if (!draft.chance(0.12)) return;
  const bool wraps = draft.chance(0.7);
  draft.set("fabric.topology", wraps ? "torus" : "mesh");
  const std::vector<int> sizes = choose_sizes(draft);
  draft.write("fabric.dimensions", fmt::format("[{}]", fmt::join(sizes, ", ")));
  int switches = 1;
  for (const int size : sizes) switches *= size;
  const int hosts_per_switch =
      draft.set("fabric.hosts_per_switch", draft.between(1, switches > 8 ? 1 : 2));
  draft.hosts = switches * hosts_per_switch;
  draft.inner_link = R"(["switch0", "switch1"])";
  draft.may_set(0.25, "fabric.parallel_links", {2, 3});
  draft.may_set(0.2, "fabric.routing_engine", {"dimension_order"});
  if (!wraps) return;
  draft.has_lane_steps = true;
  draft.has_alternative_route = sizes.front() > 2;
  draft.may_set(0.4, "fabric.half_way", {"both", "no_dateline"});
  if (draft.has_alternative_route) draft.may_set(0.2, "fabric.wrap_length", {"30m"});
  if (sizes.front() > 3 && draft.chance(0.6)) add_ring_traffic(draft, hosts_per_switch);
}

}  // namespace weft
