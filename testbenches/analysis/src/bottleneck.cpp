#include <algorithm>

#include <fmt/format.h>

#include <weft/analysis/detail/bottleneck.hpp>
#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

constexpr double kFullShare = 0.99;
constexpr double kSaturatedShare = 0.9;
constexpr double kNotableShare = 0.1;

const Resource kLinkRate{Resource::Kind::kCapacity, "the link, busy {} (see link.rate)"};

/// The maxima and totals of the counters that every port and every sender has. Other blocks report
/// their own resources in the snapshot's measurements.
struct Survey {
  explicit Survey(const NetworkSnapshot& network) {
    network.for_each_port([&](PortRef end, const PortCounters& counters) {
      const Busiest waited{counters.waiting.elapsed(network.now), end.node, end.port};
      link.offer({counters.busy_ps, end.node, end.port});
      blocked.offer(waited);
      if (!network.plan.topology.is_host(end.node)) {
        blocked_switch.offer(waited);
        switch_link.offer({counters.busy_ps, end.node, end.port});
      }
      drops += counters.total_drops();
      trims += counters.trims;
    });
    for (NodeId node = 0; node < network.devices.size(); ++node) {
      const SenderSnapshot& sender = network.devices[node].sender;
      throttled.offer({sender.throttled_ps, node});
      timed_out.offer({sender.timeouts, node});
      repeats.offer({sender.retransmits, node});
      all_repeats += sender.retransmits;
    }
  }

  Busiest link, switch_link, blocked, blocked_switch, throttled;
  Busiest timed_out, repeats;  ///< these two count events, not time
  std::int64_t drops = 0;
  std::int64_t trims = 0;
  std::int64_t all_repeats = 0;
};

/// The tests for a bottleneck. Each test looks for one kind of limit.
class BottleneckTests {
 public:
  BottleneckTests(const NetworkSnapshot& network, Picoseconds start_ps)
      : network_(network),
        plan_(network.plan),
        survey_(network),
        span_ps_(network.now - start_ps) {}

  /// If a link is full of retransmissions, the limit is the recovery from loss and not the link.
  /// Retransmissions that follow trimming are an exception, because a trimmed packet's payload
  /// never crossed the full link.
  std::optional<Finding> retransmission() const {
    const bool has_modes = plan_.hca_configs.front().transport_traits.has_delivery_modes;
    if (has_modes && 2 * survey_.trims > survey_.all_repeats) return std::nullopt;
    const DeviceSnapshot& device = network_.devices[survey_.repeats.node];
    std::int64_t sent = 0;
    for (const PortSnapshot& port : device.ports) sent += port.counters.data_packets_sent;
    if (survey_.repeats.amount * 4 <= sent || sent == 0 || device.sender.rnr_naks > 0)
      return std::nullopt;
    return finding(
        survey_.repeats,
        fmt::format("retransmission: it sent {} again, of {} in all (see {})",
                    counted(survey_.repeats.amount, "packet"), with_commas(sent),
                    has_modes ? "hca.ack_timeout, switch.trim and the traffic's transport"
                              : "hca.recovery"));
  }

  /// The resource that a switch's memory lacked for the longest, if that time is notable.
  std::optional<Finding> shortage() const {
    std::pair<const Resource*, Busiest> worst{};
    for (const auto& each : network_.measurements.resources(Resource::Kind::kShortage)) {
      if (each.second.amount > worst.second.amount) worst = each;
    }
    if (share(worst.second) < kNotableShare) return std::nullopt;
    return finding(worst.second, worst.first->text);
  }

  /// True if nothing holds the outputs back, so that a shortage of memory is itself the limit.
  /// Memory also runs short behind an output that is saturated or blocked.
  bool are_outputs_starved() const {
    const auto [resource, use] = busiest_resource();
    return share(survey_.switch_link) < kSaturatedShare &&
           share(survey_.blocked_switch) < kNotableShare &&
           (resource == &kLinkRate || share(use) < kSaturatedShare) && !delay();
  }

  std::optional<Finding> saturation() const {
    const auto [resource, use] = busiest_resource();
    return share(use) >= kSaturatedShare ? std::optional(finding(use, resource->text))
                                         : std::nullopt;
  }

  std::optional<Finding> timeouts() const {
    const Busiest& worst = survey_.timed_out;
    const Picoseconds waited_ps =
        worst.amount * plan_.hca_config(worst.node).reliability.ack_timeout_ps;
    if (waited_ps < span_ps_ / 2 || waited_ps == 0) return std::nullopt;
    return finding(worst, "recovery from loss: it sat out " +
                              counted(worst.amount, "acknowledgement timeout") +
                              " (see hca.ack_timeout)");
  }

  std::optional<Finding> delay() const {
    return first_notable(Resource::Kind::kDelay, share(survey_.blocked) / 2);
  }

  std::optional<Finding> throttling() const {
    if (share(survey_.throttled) < std::max(kNotableShare, share(survey_.blocked)))
      return std::nullopt;
    Finding found = finding(survey_.throttled, "congestion control, which kept it from sending {}");
    found.message +=
        " (see " + plan_.hca_config(survey_.throttled.node).congestion.keys_to_tune + ")";
    return found;
  }

  std::optional<Finding> contention() const {
    return first_notable(Resource::Kind::kContention, 2 * share(survey_.blocked_switch));
  }

  std::optional<Finding> flow_control() const {
    const Busiest& blocked = survey_.blocked;
    if (share(blocked) < kNotableShare) return std::nullopt;
    const bool has_credits =
        plan_.link.credited_lanes(
            plan_.topology.link({blocked.node, blocked.port.value_or(0)}).cable) != 0;
    return finding(blocked, has_credits
                                ? "credits, for which it waited {} (see "
                                  "switch.credits.lane_buffer, or at an adapter hca.receive_buffer)"
                                : "PFC, which held it paused {} (see switch.buffer.alpha)");
  }

  Finding offered_load() const {
    const auto [resource, use] = busiest_resource();
    return finding(
        use, std::string("the offered load or the path's latency; the most used resource is ") +
                 resource->text);
  }

 private:
  double share(const Busiest& use) const {
    return std::min(1.0, ratio(use.amount, std::max<Picoseconds>(1, span_ps_)));
  }

  Finding finding(const Busiest& use, const std::string& format) const {
    return {
        "bottleneck",
        use.port ? plan_.topology.describe_port(use.node, *use.port)
                 : plan_.topology.node(use.node).name,
        fmt::format(fmt::runtime(format), fmt::format("{:.0f}% of the time", 100 * share(use)))};
  }

  /// Returns the busiest resource. A resource must be 2% busier than an earlier one to take its
  /// place, because it may only be keeping pace, as PCIe's tags do with a full PCIe link. But a
  /// full link may only be feeding a backlog, so a resource that is never idle wins over the link.
  std::pair<const Resource*, Busiest> busiest_resource() const {
    const bool has_backlog = survey_.drops > 0 || network_.packets.held > 0;
    std::pair<const Resource*, Busiest> busiest{&kLinkRate, survey_.link};
    for (const auto& [resource, use] : network_.measurements.resources(Resource::Kind::kCapacity)) {
      const bool is_behind_link = busiest.first == &kLinkRate && resource->can_have_backlog &&
                                  share(use) >= kFullShare && has_backlog;
      if (is_behind_link || share(use) > share(busiest.second) * 1.02) busiest = {resource, use};
    }
    return busiest;
  }

  std::optional<Finding> first_notable(Resource::Kind kind, double min_share) const {
    for (const auto& [resource, use] : network_.measurements.resources(kind)) {
      if (share(use) >= std::max(kNotableShare, min_share)) return finding(use, resource->text);
    }
    return std::nullopt;
  }

  const NetworkSnapshot& network_;
  const FabricPlan& plan_;
  Survey survey_;
  Picoseconds span_ps_;
};

Finding first_limit(const BottleneckTests& tests) {
  for (const auto test :
       {&BottleneckTests::retransmission, &BottleneckTests::saturation, &BottleneckTests::timeouts,
        &BottleneckTests::delay, &BottleneckTests::throttling, &BottleneckTests::contention,
        &BottleneckTests::flow_control}) {
    if (const auto found = (tests.*test)()) return *found;
  }
  return tests.offered_load();
}

}  // namespace

Finding find_bottleneck(const NetworkSnapshot& network, Picoseconds start_ps) {
  const BottleneckTests tests(network, start_ps);
  const std::optional<Finding> shortage = tests.shortage();
  if (shortage && tests.are_outputs_starved()) return *shortage;
  Finding limit = first_limit(tests);
  if (shortage) limit.message += fmt::format("; and at {}, {}", shortage->where, shortage->message);
  return limit;
}

}  // namespace weft
