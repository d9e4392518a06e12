#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/switch/dynamic_thresholds.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {
namespace {

const std::string kCanDrop = "a lossless priority can drop";

/// Gathers findings, and makes one of those that are the same for several switches.
class SwitchFindings {
 public:
  void add(const std::string& kind, const std::string& name, const std::string& message) {
    const auto [place, is_new] = places_.try_emplace(message, entries_.size());
    if (is_new) {
      entries_.push_back({{kind, name, message}, 0});
    } else {
      ++entries_[place->second].others;
    }
  }

  void append_to(Findings& findings) const {
    for (auto [finding, others] : entries_) {
      if (others > 0) finding.where += " and " + counted(others, "other");
      findings.push_back(finding);
    }
  }

 private:
  struct Entry {
    Finding finding;
    std::int64_t others;
  };

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> places_;  ///< by message
};

void refuse_overdrawn(const Settings& settings, const FabricPlan& plan, const std::string& name,
                      const BufferPartition& ledger) {
  if (ledger.shared >= 0) return;
  throw settings.error(
      "switch.buffer.size",
      {fmt::format("the buffer of {} is too small: {}", name, ledger.text()),
       fmt::format("raise it above {}B, or lower {}",
                   (ledger.reserved + ledger.headroom) * ledger.cell_bytes,
                   !ledger.has_shared_pool
                       ? "switch.credits.lane_buffer or link.qos.lanes"
                       : plan.link.by_flow_control("switch.credits.lane_buffer",
                                                   "switch.pfc.headroom, switch.buffer.reserved or "
                                                   "the peers' pfc.response_delay"))});
}

void note_admissible_sizes(FabricPlan& plan, const BufferConfig& buffer,
                           const BufferPartition& ledger) {
  const auto when_empty = [&](const ThresholdConfig& config) {
    return Threshold(config, buffer.cell_bytes).at(ledger.shared);
  };
  const Cells shared = std::min(ledger.shared, when_empty(buffer.ingress));
  const Cells lossy = std::min(shared, when_empty(buffer.lossy_egress));
  plan.admissible_lossy_bytes =
      std::min(plan.admissible_lossy_bytes, bytes_in(lossy, buffer.cell_bytes));
  for (std::size_t port = 0; port < ledger.port_headroom.size(); ++port) {
    if (ledger.pausable_lanes[port] == 0) continue;
    const Cells headroom = ledger.port_headroom[port];
    const Cells lossless = std::min(when_empty(buffer.lossless_egress),
                                    std::max(buffer.cells_in(buffer.reserved_bytes) + shared,
                                             std::min(headroom, ledger.headroom)));
    plan.admissible_lossless_bytes =
        std::min(plan.admissible_lossless_bytes, bytes_in(lossless, buffer.cell_bytes));
  }
}

void warn_of_headroom(const FabricPlan& plan, const BufferConfig& buffer, const std::string& name,
                      const BufferPartition& ledger, SwitchFindings& findings) {
  const std::vector<Cells>& needs = ledger.port_headroom_needed;
  if (needs.empty() || plan.link.pfc_priorities == 0) return;
  const auto neediest = std::max_element(needs.begin(), needs.end());
  const Cells given = ledger.port_headroom[static_cast<std::size_t>(neediest - needs.begin())];
  if (given < *neediest) {
    findings.add("warning", name,
                 kCanDrop + fmt::format(": switch.pfc.headroom is {} B, and the "
                                        "worst packet size and timing need {} B",
                                        with_commas(given * ledger.cell_bytes),
                                        with_commas(*neediest * ledger.cell_bytes)));
  }
  const Cells all = std::accumulate(needs.begin(), needs.end(), Cells{}) *
                    __builtin_popcount(plan.link.pfc_priorities);
  if (buffer.shared_headroom_bytes && ledger.headroom < all) {
    findings.add("warning", name,
                 kCanDrop + fmt::format(": switch.pfc.shared_headroom is {} B, and "
                                        "all ports pausing at once can need {} B",
                                        with_commas(ledger.headroom * ledger.cell_bytes),
                                        with_commas(all * ledger.cell_bytes)));
  }
}

void warn_of_capacity(std::optional<BitsPerSecond> capacity, const Topology::Node& node,
                      SwitchFindings& findings) {
  BitsPerSecond total = 0;
  for (const Topology::Link& port : node.ports) total += port.cable.rate;
  if (!capacity || total <= *capacity) return;
  findings.add("warning", node.name,
               fmt::format("the ports add up to {}, above the switch's capacity of {}",
                           format_rate(static_cast<double>(total)),
                           format_rate(static_cast<double>(*capacity))));
}

/// A model of a user's own states its buffer in its link end.
void check_own_lane_buffers(const Settings& settings, const FabricPlan& plan) {
  const std::int64_t blocks = plan.link.blocks_in(plan.link.framing.largest_frame_bytes());
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    const PlannedModel& model = plan.model_of(node);
    if (model.follows_config || model.link_end.lane_blocks >= blocks) continue;
    for (const Topology::Link& link : plan.topology.node(node).ports) {
      if (plan.link.credited_lanes(link.cable) == 0) continue;
      throw settings.error(
          plan.topology.is_host(node) ? "hca.model" : "switch.model",
          {fmt::format("the model {} of {} offers too few credits for one full packet", model.name,
                       plan.topology.node(node).name),
           "give its links another link.flow_control"});
    }
  }
}

void warn_of_pfc_settings(FabricPlan& plan) {
  const LinkConfig& link = plan.link;
  if (link.pfc_priorities == 0 || plan.topology.switch_count() == 0) return;
  if (link.can_pause_expire()) {
    plan.findings.push_back({"warning", "switch.pfc.quanta",
                             kCanDrop + ": a pause can expire before its refresh "
                                        "gets past the packet in progress"});
  }
}

}  // namespace

BufferPartition buffer_partition_of(const FabricPlan& plan, NodeId node) {
  const SwitchConfig& config = plan.switch_config(node);
  return {config.buffer, config.pipeline, plan.link, plan.ports_of(node)};
}

void review_buffers(const Settings& settings, FabricPlan& plan) {
  check_own_lane_buffers(settings, plan);
  SwitchFindings findings;
  for (NodeId id = plan.topology.host_count(); id < plan.topology.node_count(); ++id) {
    if (!plan.model_of(id).follows_config) continue;
    const Topology::Node& node = plan.topology.node(id);
    const SwitchConfig& config = plan.switch_config(id);
    const BufferPartition ledger = buffer_partition_of(plan, id);
    refuse_overdrawn(settings, plan, node.name, ledger);
    findings.add("ledger", node.name, ledger.text());
    warn_of_capacity(config.capacity, node, findings);
    if (!ledger.has_shared_pool) continue;
    note_admissible_sizes(plan, config.buffer, ledger);
    warn_of_headroom(plan, config.buffer, node.name, ledger, findings);
    const ThresholdConfig& egress = config.buffer.lossless_egress;
    if (plan.link.pfc_priorities != 0 && (egress.alpha || egress.limit_bytes)) {
      findings.add("warning", node.name,
                   kCanDrop + fmt::format(" at switch.buffer.egress_{}, before any pause",
                                          egress.alpha ? "alpha" : "limit"));
    }
  }
  findings.append_to(plan.findings);
  warn_of_pfc_settings(plan);
}

bool warns_of_lossless_drop(const Finding& finding) {
  return starts_with(finding.message, kCanDrop);
}

}  // namespace weft
