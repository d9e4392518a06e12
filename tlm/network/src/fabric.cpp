#include <algorithm>

#include <fmt/format.h>

#include <weft/network/fabric.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxViolationsKept = 10;

}  // namespace

Fabric::Fabric(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
               FlowObserver& observer)
    : sc_module(name), wheel_(wheel), plan_(plan), observer_(observer) {
  const Topology& topology = plan.topology;
  const DeviceContext context{wheel, plan.link, packets_, cargo_, plan.seed};
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const char* device_name = topology.node(node).name.c_str();
    const std::vector<PortConfig> ports = plan.ports_of(node);
    if (topology.is_host(node)) {
      DeliveryObserver& deliveries = *this;
      hosts_.push_back(std::make_unique<Hca>(device_name, context, plan.hca_config(node), ports,
                                             node, deliveries));
      devices_.push_back(hosts_.back().get());
    } else {
      switches_.push_back(std::make_unique<Switch>(device_name, context, plan.switch_config(node),
                                                   ports,
                                                   fault_driver_.routes()[switches_.size()]));
      devices_.push_back(switches_.back().get());
    }
  }
  bind_links();
  QueuePairListener* listener = this;
  aggregator_ = std::make_unique<AggregationManager>(
      wheel, plan, hosts_, switches_,
      QueuePairOptions{ServiceType::kReliable, 0, listener, &verifier_},
      [this](TreeId tree) { abandon_operands(tree); });
  datagram_sinks_.resize(hosts_.size());
  for (const Fault& fault : plan.faults) {
    has_link_faults_ = has_link_faults_ || fault.is_of_link();
    if (fault.kind == Fault::Kind::kSlowHost)
      hosts_[fault.place.node]->add_slowdown({fault.start_ps, fault.end_ps, fault.rate});
  }
  survey_inner_links();
}

Fabric::~Fabric() {
  destroy_in_reverse(checkers_);
  destroy_in_reverse(switches_);
  destroy_in_reverse(hosts_);
}

const Flow& Fabric::post(const Message& message) {
  Flow flow{next_flow_++, message};
  flow.message.start_ps = wheel_.now();
  flow.message.priority = message.priority.value_or(plan_.link.default_priority);
  if (message.tree != kNoTree) return post_operand(std::move(flow));
  plan_.topology.check_path(message.source, message.destination);  // a pattern may not have
  flow.message.shares_queue_pair =
      message.shares_queue_pair || message.transport != ServiceType::kReliable;
  const Connection connection = connection_for(flow.message);
  flow.best_ps = best_time(message, connection);
  flow.entropy = (message.operation == Operation::kRead
                      ? hosts_[message.destination]->header_of(connection.far)
                      : hosts_[message.source]->header_of(connection.near))
                     .entropy;
  hosts_[message.source]->post(connection.near, work_for(flow, connection));
  return flows_.emplace(flow.id, OpenFlow{flow, connection}).first->second.flow;
}

std::vector<Flow> Fabric::unfinished_flows() const {
  std::vector<Flow> flows;
  flows.reserve(flows_.size());
  for (const auto& entry : flows_) flows.push_back(entry.second.flow);
  for (const auto& entry : operands_) flows.push_back(entry.second);
  std::sort(flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.id < b.id; });
  return flows;
}

std::int64_t Fabric::packets_held() const {
  std::int64_t packets = 0;
  for (const Device* device : devices_) packets += device->packets_held();
  return packets;
}

bool Fabric::is_quiet() const {
  return nvlink_.is_idle() && packets_held() == 0 &&
         std::none_of(hosts_.begin(), hosts_.end(),
                      [](const auto& host) { return host->has_reports(); });
}

void Fabric::let_switches_run_apart() {
  if (switches_.empty()) return;
  wheel_.run_apart(switches_.front()->client(), static_cast<ClientId>(switches_.size()),
                   min_link_latency_ps(switches_));
}

void Fabric::on_sent(RequestId id, Picoseconds now) {
  if (const auto operand = operands_.find(id); operand != operands_.end()) {
    aggregator_->count_operations(operand->second.message.tree, operand->second.message.source, 0,
                                  -1);
  } else {
    observer_.on_sent(flows_.at(id).flow.message, now);
  }
}

void Fabric::on_completion(const Completion& completion, Picoseconds now) {
  if (const auto operand = operands_.find(completion.id); operand != operands_.end()) {
    complete_operand(operand->second, completion, now);
  } else if (completion.kind == Completion::Kind::kReceived) {
    receive(completion.id, now);
  } else if (flows_.count(completion.id) !=
             0) {  // an operand's result can overtake its acknowledgement
    finish(completion, now);
  }
}

void Fabric::on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) {
  observer_.on_delivery(packet, arrived_ps, now);
}

void Fabric::bind_links() {
  const auto keep = [this](const std::string& violation) {
    if (violations_.size() < kMaxViolationsKept) violations_.push_back(violation);
  };
  for (NodeId node = 0; node < devices_.size(); ++node) {
    for (PortId id = 0; id < devices_[node]->port_count(); ++id) {
      const Topology::Link& link = plan_.topology.node(node).ports[id];
      if (link.peer < node) continue;
      Port& near = devices_[node]->port(id);
      Port& far = devices_[link.peer]->port(link.peer_port);
      if (!plan_.checks_links) {
        bind_link(near.sockets(), far.sockets());
        continue;
      }
      const std::string name = fmt::format("{}_port{}_checker", devices_[node]->basename(), id);
      checkers_.push_back(
          std::make_unique<LinkChecker>(name.c_str(), plan_.link, near.config(), keep));
      bind_link(near.sockets(), checkers_.back()->side(0));
      bind_link(checkers_.back()->side(1), far.sockets());
    }
  }
}

QueuePairNumber Fabric::open(HostId host, const Message& message) {
  QueuePairListener* listener = this;
  QueuePairOptions options{message.transport, *message.priority, listener, &verifier_};
  if (message.keeps_context) {
    const HostId peer = host == message.source ? message.destination : message.source;
    options.lasting_context =
        (std::uint64_t{message.channel} << 16 | message.group) * kMaxHosts + peer;
  }
  return hosts_[host]->open(options);
}

Fabric::Connection Fabric::connect(const Message& message) {
  if (message.transport == ServiceType::kDatagram) return {open(message.source, message)};
  const Connection connection{open(message.source, message), open(message.destination, message)};
  hosts_[message.source]->connect(connection.near, *hosts_[message.destination], connection.far);
  return connection;
}

Fabric::Connection Fabric::connection_for(const Message& message) {
  if (!message.shares_queue_pair) return connect(message);
  const bool is_datagram = message.transport == ServiceType::kDatagram;
  Connection& shared =
      shared_connections_[{message.source, is_datagram ? message.source : message.destination,
                           message.group, *message.priority, message.channel, message.transport}];
  if (!hosts_[message.source]->is_open(shared.near)) shared = connect(message);
  if (!is_datagram) return shared;
  QueuePairNumber& sink = datagram_sinks_[message.destination];
  if (sink == 0) sink = open(message.destination, message);
  return {shared.near, sink};
}

WorkRequest Fabric::work_for(const Flow& flow, const Connection& connection) {
  const Message& message = flow.message;
  WorkRequest work{flow.id, message.operation, message.bytes};
  work.is_inline = message.is_inline();
  work.tells_receiver =
      (message.tells_receiver || message.verifies) && message.operation != Operation::kRead;
  work.group = message.group;
  work.destination = message.destination;
  work.destination_queue_pair = connection.far;
  if (work.tells_receiver) awaited_.emplace(flow.id, message);
  if (message.verifies) {
    verifier_.lay_out(work, message.segments, message.payload);
  } else if (message.segments > 1) {
    for (const Bytes length : segment_lengths(message.bytes, message.segments))
      work.local.push_back({0, length});
  }
  return work;
}

void Fabric::finish(const Completion& completion, Picoseconds now) {
  auto [flow, connection] = flows_.extract(completion.id).mapped();
  const Message& message = flow.message;
  const bool succeeded = completion.status == Completion::Status::kSuccess;
  if (!message.shares_queue_pair || !succeeded) {
    hosts_[message.source]->close(connection.near);
    hosts_[message.destination]->close(connection.far);
  }
  if (!succeeded) {
    awaited_.erase(flow.id);
    verifier_.abandon(flow.id);
  } else if (message.verifies && message.operation == Operation::kRead) {
    verifier_.check(flow.id);
  }
  flow.finish_ps = now;
  flow.state = succeeded ? Flow::State::kCompleted : Flow::State::kFailed;
  flow.timeline = completion.timeline;
  observer_.on_finished(flow);
}

void Fabric::receive(RequestId id, Picoseconds now) {
  const auto entry = awaited_.extract(id);
  if (!entry) return;  // its sender has given up on it
  if (entry.mapped().verifies) verifier_.check(id);
  if (entry.mapped().tells_receiver) observer_.on_received(entry.mapped(), now);
}

}  // namespace weft
