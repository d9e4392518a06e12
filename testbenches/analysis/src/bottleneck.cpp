#include <algorithm>

#include <fmt/format.h>

#include <weft/analysis/detail/bottleneck.hpp>
#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

constexpr double kFullShare = 0.99;
constexpr double kSaturatedShare = 0.9;
constexpr double kNotableShare = 0.1;

constexpr const char* kSlowHost = "the slow host, which held its DMA up {} (see its fault's rate)";
constexpr const char* kCacheMissed =
    "misses in the context cache, which took {} (see hca.cache.queue_pairs)";

/// The place that spent the most time on something, or did it most often.
struct Most {
  std::int64_t amount = 0;  ///< picoseconds, or events
  NodeId node = 0;
  std::optional<PortId> port;

  void offer(std::int64_t offered, NodeId at_node, std::optional<PortId> at_port = std::nullopt) {
    if (offered > amount) *this = {offered, at_node, at_port};
  }
};

struct Survey {
  Survey(const Fabric& fabric, Picoseconds now) {
    const HostId hosts = fabric.plan().topology.host_count();
    for_each_port(fabric, [&](NodeId node, PortId id, const Port& port) {
      const Picoseconds waited_ps = port.counters().waiting.elapsed(now);
      link.offer(port.counters().busy_ps, node, id);
      blocked.offer(waited_ps, node, id);
      drops += port.counters().total_drops();
      if (node < hosts) {
        const HcaCounters& counters = fabric.hosts()[node]->counters();
        throttled.offer(counters.throttled.elapsed(now), node);
        timed_out.offer(counters.timeouts, node);
        not_ready.offer(
            counters.not_ready_naks * fabric.plan().hca_config(node).reliability.not_ready_delay_ps,
            node);
        read_limit.offer(counters.at_read_limit.elapsed(now), node);
        repeats.offer(counters.retransmits, node);
        accumulators.offer(counters.awaiting_results.elapsed(now), node);
        send_buffer.offer(counters.send_buffer_full.elapsed(now), node);
        if (const DmaEngine* dma = fabric.hosts()[node]->dma()) add_host_side(*dma, node);
        return;
      }
      const Switch& device = *fabric.switches()[node - hosts];
      blocked_switch.offer(waited_ps, node, id);
      lookup.offer(device.pipeline().lookup_busy_ps(), node);
      if (const ReductionEngine* engine = device.engine()) {
        alu.offer(engine->alu().busy_ps(), node);
        late_child.offer(engine->counters().longest_skew_ps, node);
        timed_out.offer(engine->counters().timeouts, node);
      }
      datapath.offer(device.pipeline().datapath_busy_ps(id), node, id);
      if (const Crossbar* inner = device.crossbar()) {
        crossbar_wait.offer(inner->waiting_ps(id, now), node, id);
        crossbar.offer(inner->busy_ps(id), node, id);
      }
    });
    nvlink.offer(fabric.nvlink().busiest().second, fabric.nvlink().busiest().first);
    const auto [host, at_limit_ps] = fabric.aggregator().longest_at_limit();
    operations.offer(at_limit_ps, host);
  }

  void add_host_side(const DmaEngine& dma, NodeId node) {
    from_host.offer(dma.pcie().busy_from_host_ps(), node);
    to_host.offer(dma.pcie().busy_to_host_ps(), node);
    gpu_path.offer(dma.pcie().slow_path_ps(), node);
    slow_host.offer(dma.pcie().slow_host_ps(), node);
    tags.offer(dma.pcie().tags_busy_ps(), node);
    posting.offer(dma.posting_ps(), node);
    staging.offer(dma.staging_ps(), node);
    messages.offer(dma.message_ps(), node);
    cache.offer(dma.missing_ps(), node);
  }

  Most link, lookup, datapath, crossbar;
  Most from_host, to_host, gpu_path, slow_host, posting, staging, messages, cache, tags,
      send_buffer, not_ready, read_limit;
  Most nvlink, alu, late_child, accumulators, operations;
  Most crossbar_wait, blocked, blocked_switch, throttled;
  Most timed_out, repeats;  ///< these count events, not time
  std::int64_t drops = 0;
};

}  // namespace

Finding find_bottleneck(const Fabric& fabric, Picoseconds start_ps, Picoseconds end_ps) {
  const FabricPlan& plan = fabric.plan();
  const Survey survey(fabric, end_ps);
  const auto share = [&](const Most& most) {
    return std::min(1.0, ratio(most.amount, std::max<Picoseconds>(1, end_ps - start_ps)));
  };
  const auto finding = [&](const Most& most, const std::string& format) {
    const std::string percent = fmt::format("{:.0f}% of the time", 100 * share(most));
    return Finding{"bottleneck",
                   most.port ? plan.topology.describe_port(most.node, *most.port)
                             : plan.topology.node(most.node).name,
                   fmt::format(fmt::runtime(format), percent)};
  };

  // A link that is full of repeats is not what limits.
  const std::int64_t sent = fabric.device(survey.repeats.node).port(0).counters().data_packets_sent;
  if (survey.repeats.amount * 4 > sent && sent > 0 &&
      fabric.hosts()[survey.repeats.node]->counters().not_ready_naks == 0) {
    return finding(survey.repeats,
                   fmt::format("retransmission: it sent {} again, of {} in all (see hca.recovery)",
                               counted(survey.repeats.amount, "packet"), with_commas(sent)));
  }

  const std::array<std::pair<const Most*, const char*>, 15> resources{{
      {&survey.link, "the link, busy {} (see link.rate)"},
      {&survey.alu, "the width of the reduction engine, busy {} (see switch.reduction.width)"},
      {&survey.nvlink, "NVLink, busy {} (see server.nvlink.rate)"},
      {&survey.lookup,
       "the packet rate of the lookup pipeline, busy {} (see switch.pipeline.packets_per_cycle)"},
      {&survey.datapath, "the width of the datapath, busy {} (see switch.pipeline.width)"},
      {&survey.crossbar, "the speed of the crossbar, busy {} (see switch.crossbar.speedup)"},
      {&survey.to_host, "PCIe to the host, busy {} (see hca.pcie.generation and lanes)"},
      {&survey.from_host, "PCIe from the host, busy {} (see hca.pcie.generation and lanes)"},
      {&survey.gpu_path, "the path to the GPU, busy {} (see hca.gpu.rate)"},
      {&survey.slow_host, kSlowHost},
      {&survey.staging, "the staging copies, busy {} (see hca.gpu.copy_rate)"},
      {&survey.posting, "the CPU that posts, busy {} (see hca.post_interval)"},
      {&survey.messages, "the adapter's message rate, used {} (see hca.message_rate)"},
      {&survey.cache, kCacheMissed},
      {&survey.tags, "the read tags, each held {} (see hca.pcie.tags)"},
  }};
  // What merely keeps pace with an earlier one, as tags do with a full PCIe link, is not the limit.
  // But a full link may only be feeding a backlog, so what is never idle comes before it.
  const bool has_backlog = survey.drops > 0 || fabric.packets_held() > 0;
  const auto* busiest = &resources.front();
  for (const auto& resource : resources) {
    const Most& most = *resource.first;
    const bool is_behind_link = busiest->first == &survey.link && &most != &survey.tags &&
                                share(most) >= kFullShare && has_backlog;
    if (is_behind_link || share(most) > share(*busiest->first) * 1.02) busiest = &resource;
  }
  if (share(*busiest->first) >= kSaturatedShare) return finding(*busiest->first, busiest->second);

  const Picoseconds timeouts_ps =
      survey.timed_out.amount * plan.hca_config(survey.timed_out.node).reliability.ack_timeout_ps;
  if (timeouts_ps >= (end_ps - start_ps) / 2 && timeouts_ps > 0) {
    return finding(survey.timed_out,
                   "recovery from loss: it sat out " +
                       counted(survey.timed_out.amount, "acknowledgement timeout") +
                       " (see hca.ack_timeout)");
  }
  // These hold a link back, and so come before the waits that they cause.
  const std::array<std::pair<const Most*, const char*>, 8> delays{{
      {&survey.slow_host, kSlowHost},
      {&survey.not_ready,
       "the receiver's posted receives, for which it waited {} (see hca.receive_queue)"},
      {&survey.cache, kCacheMissed},
      {&survey.send_buffer,
       "the send buffer, which was full and still being fetched {} (see hca.send_buffer)"},
      {&survey.read_limit, "hca.outstanding_reads, which held a read back {}"},
      {&survey.late_child, "a late child, for which its reduction engine waited {}"},
      {&survey.accumulators, "switch.reduction.memory, for want of which it was idle {}"},
      {&survey.operations,
       "the round trip of its tree, with all of switch.reduction.operations outstanding {}"},
  }};
  for (const auto& [most, format] : delays) {
    if (share(*most) >= std::max(kNotableShare, share(survey.blocked) / 2))
      return finding(*most, format);
  }
  if (share(survey.throttled) >= std::max(kNotableShare, share(survey.blocked))) {
    Finding found = finding(survey.throttled, "congestion control, which kept it from sending {}");
    found.message +=
        " (see " + plan.hca_config(survey.throttled.node).congestion.keys_to_tune + ")";
    return found;
  }
  if (share(survey.crossbar_wait) >= std::max(kNotableShare, 2 * share(survey.blocked_switch))) {
    return finding(survey.crossbar_wait,
                   plan.switch_config(survey.crossbar_wait.node).crossbar->has_virtual_output_queues
                       ? "contention in the crossbar: this input had packets and moved none {} "
                         "(see switch.crossbar.speedup)"
                       : "head-of-line blocking: this input had packets and moved none {} (see "
                         "switch.architecture)");
  }
  if (share(survey.blocked) >= kNotableShare) {
    return finding(survey.blocked,
                   plan.link.uses_credits()
                       ? "credits, for which it waited {} (see switch.credits.lane_buffer, or at "
                         "an adapter hca.receive_buffer)"
                       : "PFC, which held it paused {} (see switch.buffer.alpha)");
  }
  return finding(*busiest->first,
                 std::string("the offered load or the path's latency; the most used resource is ") +
                     busiest->second);
}

}  // namespace weft
