#include <algorithm>
#include <map>

#include <weft/hca/host_adapter.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/tester/switch_bench.hpp>

#include "tester_ports.hpp"

namespace weft {
namespace {

/// Routes in which host n is the tester's port n.
RouteTable routes_to_tester(PortId ports) {
  std::vector<HostAttachment> attachments;
  for (PortId port = 0; port < ports; ++port) attachments.push_back({0, port});
  return {std::make_shared<const std::vector<HostAttachment>>(std::move(attachments)),
          0,
          {{}},
          {{}},
          {},
          0,
          {},
          {}};
}

/// Removes the loss from every cable. The rest of each port's configuration stays, so the switch's
/// memory is still divided for its real peers.
std::vector<PortConfig> on_clean_cables(std::vector<PortConfig> ports) {
  for (PortConfig& port : ports) port.cable.loss = 0;
  return ports;
}

std::vector<PortConfig> far_ends_of(std::vector<PortConfig> ports) {
  for (PortConfig& port : ports) {
    std::swap(port.near, port.far);
    port.near.egress_ps = port.near.ingress_ps = 0;
  }
  return ports;
}

struct NoDeliveries final : DeliveryObserver {
  void on_delivery(const Packet& /*packet*/, Picoseconds /*arrived_ps*/,
                   Picoseconds /*now*/) override {}
};

}  // namespace

std::vector<std::vector<PortId>> groups_by_rate(const std::vector<BitsPerSecond>& port_rates) {
  std::map<BitsPerSecond, std::vector<PortId>> by_rate;
  for (std::size_t port = 0; port < port_rates.size(); ++port)
    by_rate[port_rates[port]].push_back(static_cast<PortId>(port));
  std::vector<std::vector<PortId>> groups;
  for (const auto& entry : by_rate) {
    if (entry.second.size() > 1) groups.push_back(entry.second);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return groups;
}

struct SwitchBench::Parts {
  Parts(const FabricPlan& plan, NodeId node, Priority priority)
      : ports(on_clean_cables(plan.ports_of(node))),
        routes(routes_to_tester(plan.topology.port_count(node))),
        context{wheel, plan.link, packets, payloads, plan.seed, 0},
        has_processes(plan.model_of(node).has_processes),
        tester("tester", context, far_ends_of(ports),
               {priority, times_from_tail(plan, node),
                Clock(plan.switch_config(node).pipeline.clock).time_of(1)}),
        device(plan.model_of(node).make({plan.topology.node(node).name.c_str(), context, plan, node,
                                         ports, &routes, deliveries})) {
    for (PortId id = 0; id < tester.port_count(); ++id)
      bind_link(tester.sockets(id), device->sockets(id));
  }

  Picoseconds now() const { return from_sc_time(sc_core::sc_time_stamp()); }

  /// Skips ahead to the next event if the switch is idle, and then runs for `time_ps`.
  void run_for(Picoseconds time_ps) {
    const Picoseconds next_ps = wheel.next_event_time();
    const Picoseconds until_ps =
        (has_processes || next_ps == kNever ? now() : std::max(now(), next_ps)) + time_ps;
    if (!has_processes) wheel.allow_run_ahead_until(until_ps);
    wheel.run_kernel_until(until_ps);
  }

  /// Counts from the switch's own counters. They are 0 unless the switch has Weft's ports.
  struct Counts {
    std::int64_t drops = 0;
    std::int64_t max_received = 0;  ///< by any one port
  };
  Counts counts_since(const std::vector<PortCounters>& before) {
    Counts counts;
    for (std::size_t id = 0; id < before.size(); ++id) {
      const PortCounters& counters = device->find_port(static_cast<PortId>(id))->counters();
      counts.drops += counters.total_drops() - before[id].total_drops();
      counts.max_received =
          std::max(counts.max_received, counters.packets_received - before[id].packets_received);
    }
    return counts;
  }
  std::vector<PortCounters> counters() {
    std::vector<PortCounters> all;
    for (PortId id = 0; id < tester.port_count() && device->find_port(id) != nullptr; ++id)
      all.push_back(device->find_port(id)->counters());
    return all;
  }

  EventWheel wheel{"wheel"};
  PayloadPool payloads;
  PacketPool packets;
  NoDeliveries deliveries;
  std::vector<PortConfig> ports;
  RouteTable routes;
  DeviceContext context;
  bool has_processes;
  TesterPorts tester;
  std::unique_ptr<NodeModule> device;
};

SwitchBench::SwitchBench(const FabricPlan& plan, NodeId node, Priority priority)
    : plan_(plan),
      node_(node),
      priority_(priority),
      parts_(std::make_unique<Parts>(plan, node, priority)) {}

SwitchBench::~SwitchBench() = default;

bool SwitchBench::times_from_tail(const FabricPlan& plan, NodeId node) {
  return plan.model_of(node).follows_config && !plan.switch_config(node).pipeline.cut_through;
}

StreamResult SwitchBench::run(const TestStream& stream) {
  constexpr int kFramesPerCheck = 32;
  constexpr int kMaxIdleChecks = 100'000;
  Parts& parts = *parts_;
  BitsPerSecond fastest = 0;
  Picoseconds round_trip_ps = 0;
  for (const PortConfig& port : parts.ports) {
    fastest = std::max(fastest, port.cable.rate);
    round_trip_ps = std::max(round_trip_ps, port.max_round_trip_ps() + port.far.pause_response_ps);
  }
  const auto check_interval_ps = static_cast<Picoseconds>(
      1 + kFramesPerCheck * mean_bytes_of(stream.mix) * ratio(8 * kSecond, fastest) / stream.load);

  const std::vector<PortCounters> before = parts.counters();
  std::int64_t received_without_drop = 0;
  parts.tester.start(stream, parts.now());
  for (std::int64_t idle_checks = 0, steps = 0;;) {
    parts.run_for(check_interval_ps);
    const Activity activity = parts.device->activity() += parts.tester.activity();
    const bool is_sending = parts.tester.is_sending();
    if (!is_sending && activity.packets_held == 0) break;
    idle_checks = std::exchange(steps, activity.steps) == activity.steps ? idle_checks + 1 : 0;
    if (idle_checks > kMaxIdleChecks)
      throw InputError({}, "the switch has stopped forwarding the tester's frames",
                       "see what `weft run` finds");
    if (!is_sending || stream.times_frames) continue;
    const Parts::Counts counts = parts.counts_since(before);
    if (counts.drops > 0 || parts.tester.was_held_back()) parts.tester.stop_sending();
    if (counts.drops == 0) received_without_drop = counts.max_received;
  }
  // Let the last credits and resumes arrive.
  parts.run_for(round_trip_ps + plan_.switch_latency_ps(node_) + check_interval_ps);

  StreamResult result = parts.tester.finish();
  // An evicted frame was sent well before the burst became too long. So the length of the burst is
  // taken from the time of the first drop.
  if (result.lost_frames > 0 && plan_.switch_config(node_).buffer.policy_traits.evicts &&
      !parts.tester.was_held_back())
    result.absorbed_frames = std::max(result.absorbed_frames.value(), received_without_drop);
  return result;
}

}  // namespace weft
