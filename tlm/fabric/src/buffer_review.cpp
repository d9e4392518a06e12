#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/fabric/detail/link_buffers.hpp>

#include "impossible_chips.hpp"
#include "ledger_lines.hpp"

namespace weft {
namespace {

const std::string kCanDrop = "a lossless priority can drop";

/// Collects findings, and merges those that are the same for several switches.
class SwitchFindings {
 public:
  void add(const std::string& kind, const std::string& name, const std::string& message) {
    add(kind, name, std::vector{message});
  }

  /// Adds several messages that are merged, and printed, as one unit.
  void add(const std::string& kind, const std::string& name,
           const std::vector<std::string>& messages) {
    const auto [place, is_new] = places_.try_emplace(messages, entries_.size());
    if (is_new) {
      entries_.push_back({kind, name, messages, 0});
    } else {
      ++entries_[place->second].others;
    }
  }

  void append_to(Findings& findings) const {
    for (const auto& [kind, name, messages, others] : entries_) {
      for (const std::string& message : messages)
        findings.push_back(
            {kind, others > 0 ? name + " and " + counted(others, "other") : name, message});
    }
  }

 private:
  struct Entry {
    std::string kind;
    std::string name;
    std::vector<std::string> messages;
    std::int64_t others;
  };

  std::vector<Entry> entries_;
  // the index of each entry, by its messages
  std::map<std::vector<std::string>, std::size_t> places_;
};

/// Returns the largest packet, in cells, that an empty switch admits from a port and to that same
/// port.
Cells room_when_empty(const BufferConfig& buffer, const BufferPartition& partition, PortId port,
                      Lane priority) {
  const BufferPartition::Slice& slice = partition.slices[partition.slice_of_port[port]];
  const Lane group = buffer.classes.empty() ? priority : buffer.classes[port][priority].group;
  const Lane queue = buffer.classes.empty() ? priority : buffer.classes[port][priority].queue;
  const BufferProfile& input = partition.profile(port, group);
  const BufferProfile& output = partition.profile(port, queue);
  const Cells pool = slice.pools[partition.ingress_pool[group]];
  const Cells egress_pool = slice.pools[partition.egress_pool[queue]];
  const Cells at_input = std::max(input.reserved + std::min(pool, input.ingress.at(pool)),
                                  std::min(input.headroom, slice.headroom));
  const Cells at_output =
      (input.is_lossless ? output.lossless_egress : output.lossy_egress)
          .at(BufferPartition::free_for_queue(pool, egress_pool, input.is_lossless));
  return std::max(output.queue_reserved, std::min({at_input, at_output, egress_pool}));
}

void note_admissible_sizes(FabricPlan& plan, const BufferConfig& buffer,
                           const BufferPartition& partition) {
  for (PortId port = 0; port < partition.port_count(); ++port) {
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      const bool is_lossless = has_lane(plan.link.pfc_priorities, priority);
      if (is_lossless && !has_lane(partition.pausable_lanes[port], priority)) continue;
      const Bytes bytes =
          bytes_in(room_when_empty(buffer, partition, port, priority), buffer.cell_bytes);
      for (Bytes* min_bytes :
           {&plan.admissible_bytes[priority],
            is_lossless ? &plan.admissible_lossless_bytes : &plan.admissible_lossy_bytes})
        *min_bytes = std::min(*min_bytes, bytes);
    }
  }
}

void warn_of_headroom(const BufferConfig& buffer, const std::string& name,
                      const BufferPartition& partition, SwitchFindings& findings) {
  const auto bytes = [&](Cells cells) { return with_commas(cells * partition.cell_bytes); };
  const auto shortest = std::max_element(
      partition.profiles.begin(), partition.profiles.end(), [](const auto& a, const auto& b) {
        return a.headroom_needed - a.headroom < b.headroom_needed - b.headroom;
      });
  if (shortest != partition.profiles.end() && shortest->headroom < shortest->headroom_needed) {
    findings.add(
        "warning", name,
        kCanDrop + fmt::format(": switch.pfc.headroom is {} B, and the "
                               "worst packet size and timing need {} B",
                               bytes(shortest->headroom), bytes(shortest->headroom_needed)));
  }
  std::vector<Cells> needs(partition.slices.size());
  for (PortId port = 0; port < partition.port_count(); ++port) {
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
      needs[partition.slice_of_port[port]] += partition.profile(port, priority).headroom_needed;
  }
  const Cells all = *std::max_element(needs.begin(), needs.end()) * buffer.slices;
  if (buffer.shared_headroom_bytes && partition.headroom < all) {
    findings.add("warning", name,
                 kCanDrop + fmt::format(": switch.pfc.shared_headroom is {} B, and "
                                        "all ports pausing at once can need {} B",
                                        bytes(partition.headroom), bytes(all)));
  }
  if (partition.fifo_headroom_lacking_bytes > 0) {
    findings.add(
        "warning", name,
        kCanDrop +
            fmt::format(": switch.pipeline.fifo_headroom is {} B too small for the worst timing",
                        with_commas(partition.fifo_headroom_lacking_bytes)));
  }
}

/// Returns the name of a setting that can drop a lossless packet at its output queue, or "". A
/// limit that exceeds all that the slice can hold is ignored, since it is never reached.
std::string lossless_egress_limit(const BufferConfig& buffer, const BufferPartition& partition) {
  const BufferPartition::Slice& slice = partition.slices.front();
  for (PortId port = 0; port < partition.port_count(); ++port) {
    for (LaneMask rest = partition.pausable_lanes[port]; rest != 0; rest = without_lowest(rest)) {
      const Lane priority = lowest_lane(rest);
      const Threshold& threshold = partition.profile(port, priority).lossless_egress;
      const Cells max_cells = slice.pools[partition.ingress_pool[priority]] + slice.headroom +
                              slice.reserved - slice.port_reserves - slice.queue_reserves;
      if (threshold.alpha() != 0) return "switch.buffer.egress_alpha";
      if (threshold.limit() < max_cells) return "switch.buffer.egress_limit";
      if (const std::size_t pool = partition.egress_pool[priority]; slice.pools[pool] < max_cells)
        return "switch.pool." + buffer.pools[pool].name + ".size";
      if (!buffer.classes.empty() && buffer.classes[port][priority].wred.kmin_bytes != kUnlimited)
        return "its class's wred_kmin";
    }
  }
  return "";
}

/// Warns if some slice has no pipeline. A fixed `switch.pipeline.count` is not reduced to the
/// pipelines in use, since a fabric need not use all of a chip's ports.
void warn_of_unwritten_slices(const SwitchConfig& config, const BufferPartition& partition,
                              const std::string& name, SwitchFindings& findings) {
  const std::int64_t pipelines = config.pipeline.ports
                                     ? divide_up(partition.port_count(), *config.pipeline.ports)
                                     : config.pipeline.count;
  if (pipelines >= config.buffer.slices) return;
  findings.add("warning", name,
               fmt::format("it has {} and only {}, so some of its memory is never written; see "
                           "switch.pipeline.ports",
                           counted(config.buffer.slices, "slice"), counted(pipelines, "pipeline")));
}

void warn_of_credited_classes(const LinkConfig& link, const BufferConfig& buffer,
                              const std::string& name, SwitchFindings& findings) {
  LaneMask named = 0;
  for (const PoolConfig& pool : buffer.pools) {
    if (without(pool.priorities, link.lossless_lanes) == 0) named |= pool.priorities;
  }
  for (const BufferClasses& classes : buffer.classes.kinds) {
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      if (classes[priority].wred.kmin_bytes != kUnlimited) named |= lane_bit(priority);
    }
  }
  named &= link.lossless_lanes;
  if (named == 0 || link.pfc_priorities != 0) return;
  findings.add("warning", name,
               "pools and WRED have no effect on " + describe_priorities(named) +
                   ", which credits keep in buffers of their own");
}

/// Warns of a class whose ports no switch has. This is not an error, since a chip's description may
/// cover more ports than a fabric uses.
void warn_of_absent_ports(const Settings& settings, FabricPlan& plan) {
  PortId max_ports = 0;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node)
    max_ports = std::max(max_ports, plan.topology.port_count(node));
  for (const std::string& name : settings.names_in("switch.class")) {
    const std::string key = "switch.class." + name + ".ports";
    if (settings.is_changed(key) && lowest_port_of_class(settings, name) >= max_ports) {
      plan.findings.push_back(
          {"warning", key,
           fmt::format("no switch has any of these ports, so the class has no effect; "
                       "they count from 0 to {}",
                       max_ports - 1)});
    }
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

/// Checks that each user-defined model offers credits for one full packet. Such a model states its
/// buffer size in its LinkEnd.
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

/// True if some link with link retry can still lose a pause frame, because the retry does not
/// cover pauses.
bool has_unprotected_pauses(const FabricPlan& plan) {
  const auto is_exposed = [&](const Cable& cable) {
    const auto& replay = plan.link.layer_of(cable).replay;
    return replay && !replay->covers_pauses && plan.link.pausable_lanes(cable) != 0;
  };
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    for (const Topology::Link& link : plan.topology.node(node).ports) {
      if (link.cable.loss > 0 && is_exposed(link.cable)) return true;
    }
  }
  return std::any_of(plan.faults.begin(), plan.faults.end(), [&](const Fault& fault) {
    return fault.kind == Fault::Kind::kLinkErrors &&
           is_exposed(plan.topology.link(fault.place).cable);
  });
}

void warn_of_pfc_settings(FabricPlan& plan) {
  const LinkConfig& link = plan.link;
  if (link.pfc_priorities == 0 || plan.topology.switch_count() == 0) return;
  if (link.can_pause_expire()) {
    plan.findings.push_back({"warning", "switch.pfc.quanta",
                             kCanDrop + ": a pause can expire before its refresh "
                                        "gets past the packet in progress"});
  }
  if (has_unprotected_pauses(plan)) {
    plan.findings.push_back(
        {"warning", "link.replay.covers_pauses",
         kCanDrop + ": a link that corrupts a pause frame does not send it again"});
  }
}

}  // namespace

std::vector<PortConfig> ports_of_buffer(const FabricPlan& plan, NodeId node) {
  std::vector<PortConfig> ports = plan.ports_of(node);
  if (plan.model_of(node).follows_config) return ports;
  for (PortConfig& port : ports) port.near = plan.switch_config(node).link_end(port.cable.rate);
  return ports;
}

BufferPartition buffer_partition_of(const FabricPlan& plan, NodeId node) {
  const SwitchConfig& config = plan.switch_config(node);
  return {config.buffer, config.pipeline, plan.link, ports_of_buffer(plan, node)};
}

std::vector<std::string> ledger_of(const FabricPlan& plan, NodeId node) {
  return ledger_lines(plan.switch_config(node), buffer_partition_of(plan, node), plan.link,
                      ports_of_buffer(plan, node));
}

void review_buffers(const Settings& settings, FabricPlan& plan) {
  if (plan.has_packets) {
    check_own_lane_buffers(settings, plan);
    review_link_buffers(settings, plan);
  }
  SwitchFindings findings;
  for (NodeId id = plan.topology.host_count(); id < plan.topology.node_count(); ++id) {
    if (!plan.model_of(id).has_ledger()) continue;
    const Topology::Node& node = plan.topology.node(id);
    const SwitchConfig& config = plan.switch_config(id);
    if (!plan.has_packets) {
      warn_of_capacity(config.capacity, node, findings);
      continue;
    }
    const std::vector<PortConfig> ports = ports_of_buffer(plan, id);
    const BufferPartition partition(config.buffer, config.pipeline, plan.link, ports);
    refuse_impossible_chip(settings, plan, id, partition);
    findings.add("ledger", node.name, ledger_lines(config, partition, plan.link, ports));
    warn_of_capacity(config.capacity, node, findings);
    if (!partition.has_shared_pool) continue;
    note_admissible_sizes(plan, config.buffer, partition);
    warn_of_credited_classes(plan.link, config.buffer, node.name, findings);
    warn_of_headroom(config.buffer, node.name, partition, findings);
    warn_of_unwritten_slices(config, partition, node.name, findings);
    if (const std::string limit = lossless_egress_limit(config.buffer, partition); !limit.empty())
      findings.add("warning", node.name, kCanDrop + fmt::format(" at {}, before any pause", limit));
  }
  findings.append_to(plan.findings);
  if (plan.has_packets) warn_of_pfc_settings(plan);
  warn_of_absent_ports(settings, plan);
}

bool warns_of_lossless_drop(const Finding& finding) {
  return starts_with(finding.message, kCanDrop);
}

}  // namespace weft
