#include <weft/link/port_counters.hpp>
#include <weft/regression/coverage.hpp>

namespace weft {

void Coverage::add(const std::map<std::string, double>& metrics) {
  for (const auto& [metric, value] : metrics) runs_[metric] += value > 0 ? 1 : 0;
}

TextTable Coverage::table() const {
  std::vector<std::pair<std::string, std::string>> points{
      {"pause", "pfc.pauses"},
      {"credit stall", "credits.stall_ns"},
      {"credit repair", "credits.repaired"},
      {"link replay", "link.replays"},
      {"pre-emption", "link.preemptions"},
      {"mark", "ecn.marks"},
      {"trim", "trims.packets"},
      {"multicast", "multicast.copies"},
      {"atomic", "atomics.executed"},
      {"repeated atomic", "atomics.repeated"},
      {"inferred loss", "retransmits.inferred"},
      {"retransmission", "retransmits.packets"},
      {"timeout", "retransmits.timeouts"},
      {"receiver not ready", "retransmits.not_ready"},
      {"detour", "routing.detours"},
      {"reroute", "routing.reroutes"},
      {"reordering", "reorder.packets"},
      {"engine full", "reduction.memory_stall_ns"}};
  for (std::size_t index = 0; index < kDropCauses.size(); ++index) {
    // Only RTL on a link causes these drops, and random scenarios have no RTL.
    const auto cause = static_cast<DropCause>(index);
    if (cause == DropCause::kIcrc || cause == DropCause::kMalformed || cause == DropCause::kRtl)
      continue;
    const std::string key = kDropCauses[index].key;
    points.emplace_back("drop: " + key, "drops." + key);
  }

  TextTable table{{"cover point", "runs", "metric"}};
  for (const auto& [name, metric] : points) {
    const auto runs = runs_.find(metric);
    table.rows.push_back({name, std::to_string(runs == runs_.end() ? 0 : runs->second), metric});
  }
  return table;
}

}  // namespace weft
