#include <stdexcept>

#include <weft/journeys/journey_recorder.hpp>

#include "watched_endpoint.hpp"

namespace weft {

JourneyRecorder::JourneyRecorder(Testbench& bench, const std::function<bool(const Flow&)>& follows,
                                 const std::function<bool(std::int64_t)>& keeps)
    : connections_(std::make_unique<ConnectionTracker>(follows, keeps, kMaxJourneys)) {
  if (bench.partition_map().count() > 1)
    throw std::logic_error("journeys can be recorded only in one partition");
  PacketNetwork& network = bench.packet_network();
  const Topology& topology = network.plan().topology;
  if (follows)
    tracker_ = std::make_unique<PacketTracker>(network.plan(), network.scheduler(), *connections_);
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    auto* device = dynamic_cast<Device*>(&network.node(node));
    if (device != nullptr && tracker_) device->set_watcher(tracker_->make_watcher(node));
    if (auto* hca = dynamic_cast<Hca*>(device))
      watch_endpoints(*hca, *connections_, tracker_.get());
  }

  // Log the hosts' ports for the whole of a flow, since its queue pairs wait for them even before
  // they have made packets.
  const auto add_interest = [this, &network, &topology](const Flow& flow, int change) {
    if (!connections_->keeps_all()) return;
    for (const HostId host : {flow.message.source, flow.message.destination}) {
      for (PortId port = 0; port < topology.used_ports(host); ++port)
        tracker_->ports().add_interest({host, port}, change, network.scheduler().now());
    }
  };
  bench.on_flow_started([this, add_interest](const Flow& flow) {
    if (connections_->on_start(flow)) add_interest(flow, 1);
  });
  bench.on_flow_finished([this, add_interest](const Flow& flow) {
    if (connections_->on_finish(flow)) add_interest(flow, -1);
  });
}

JourneyRecorder::~JourneyRecorder() = default;

void JourneyRecorder::finish(Picoseconds end_ps) {
  if (tracker_) tracker_->ports().finish(end_ps);
}

bool JourneyRecorder::is_full() const { return connections_->is_full(); }

const std::map<FlowId, FollowedFlow>& JourneyRecorder::flows() const {
  return connections_->flows();
}

const PortLog& JourneyRecorder::log_of(PortRef port) const {
  return tracker_->ports().log_of(port);
}

Bytes JourneyRecorder::delivered_bytes(const Flow& flow) const {
  return connections_->delivered_bytes(flow);
}

}  // namespace weft
