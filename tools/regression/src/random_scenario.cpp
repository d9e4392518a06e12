#include <weft/harness/output_file.hpp>
#include <weft/regression/random_scenario.hpp>

#include "random_draft.hpp"

namespace weft {
namespace {

std::string scoreboard_of(RandomDraft draft) {
  std::string text = fmt::format("[expect]\nstatus = \"{}\"\n\"slowdown.min\" = {{ min = 1 }}\n",
                                 draft.is_cut_off ? "stopped" : "completed");
  if (!draft.has_packets) return draft.is_cut_off ? text : text + draft.expected_at_end;
  const auto forbid = [&](const std::string& metric) { text += '"' + metric + "\" = 0\n"; };
  if (draft.allowed_drops.empty() && !draft.may_refuse_sends) forbid("retransmits.packets");
  if (draft.may_drop_cnps)
    draft.allow({DropCause::kIngressThreshold, DropCause::kEgressThreshold, DropCause::kLookup});
  if (draft.allowed_drops.empty()) {
    forbid("drops.total");
  } else {
    for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause) {
      if (draft.allowed_drops.count(static_cast<DropCause>(cause)) == 0)
        forbid(std::string("drops.") + kDropCauses[cause].key);
    }
  }
  if (draft.keeps_order) forbid("reorder.packets");
  if (draft.is_cut_off) return text;
  if (draft.min_checked_bytes > 0)
    text += fmt::format("\"data.checked_bytes\" = {{ min = {} }}\n", draft.min_checked_bytes);
  return text + draft.expected_at_end;
}

}  // namespace

RandomScenario::RandomScenario(std::uint64_t seed) : name(fmt::format("random_{}", seed)) {
  RandomDraft draft(seed);
  draft.topology_name = name + ".net";
  draft.set("seed", seed);
  draft.set("link.check", true);
  draft.from_own_stream(seed, "grid", [&] { add_random_grid(draft); });
  add_random_fabric(draft);
  draft.from_own_stream(seed, "subnets", [&] { add_random_subnets(draft); });
  add_random_traffic(draft);
  draft.from_second_stream([&] { add_random_chip(draft); });
  draft.from_second_stream([&] { add_random_link_layer(draft); });
  draft.from_own_stream(seed, "groups", [&] { add_random_multicast(draft); });
  draft.from_own_stream(seed, "atomics", [&] { add_random_atomics(draft); });
  draft.from_own_stream(seed, "omni_path", [&] { choose_random_omni_path(draft); });
  if (!draft.allowed_drops.empty()) {
    if (!draft.is_ultra_ethernet) draft.set("hca.ack_timeout", "2ms");
  } else if (!draft.keeps_order) {
    // longer than any queue here, so nothing is retransmitted
    draft.set("hca.reorder_window", "50ms");
  }
  draft.from_own_stream(seed, "pkeys", [&] { add_random_pkeys(draft); });
  draft.from_third_stream([&] { choose_random_level(draft); });
  toml = fmt::format("# Made by `weft random --seed {} --count 1`.\n{}\n{}", seed, draft.text(),
                     scoreboard_of(draft));
  topology = draft.topology_text;
  routes = draft.routes_text;
}

std::string RandomScenario::write_into(const std::string& folder) const {
  const std::string stem = OutputFolder(folder).path_of(name);
  if (!topology.empty()) write_file(stem + ".net", topology);
  if (!routes.empty()) write_file(stem + ".net.lfts", routes);
  write_file(stem + ".toml", toml);
  return stem + ".toml";
}

}  // namespace weft
