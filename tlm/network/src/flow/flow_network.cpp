// The network for `fidelity = "flow"`. It models messages as rates, and has no packets and no
// devices.

#include <set>

#include "contention_watch.hpp"
#include "flow_traits.hpp"
#include "stream_sender.hpp"
#include "stretch_recorder.hpp"

namespace weft {
namespace {

class FlowNetwork final : public Network {
 public:
  explicit FlowNetwork(NetworkContext context) : context_(std::move(context)) {
    engine_.transfers.after_solving([this](Picoseconds now) {
      contention_.look(now);
      if (recorder_) recorder_->look(now);
    });
    schedule_faults();
    if (context_.warmup_ps > 0) changes_.at(context_.warmup_ps, [this] { settle(); });
  }

  const Flow& post(const Message& message, FlowIdentity identity) override {
    if (message.tree != kNoTree) return trees_.post(message);
    engine_.plan.topology.check_path(message.source,
                                     message.destination);  // a user's pattern may not have checked
    return messages_.post(message, identity);
  }
  void copy_in_server(const Message& message) override { messages_.copy_in_server(message); }
  void reserve_trees(TreeRequest request) override { trees_.broker().reserve(std::move(request)); }
  void release_trees(TreeId tree) override { trees_.broker().release(tree); }
  StreamCarrier* streams() override { return &streams_; }
  std::optional<Bytes> sent_bytes() const override { return engine_.transfers.sent_bytes(); }
  void settle() override { engine_.transfers.settle(); }

  bool record_from(Picoseconds from_ps) override {
    changes_.at(from_ps, [this] { recorder_.emplace(engine_, messages_).look(changes_.now()); });
    return true;
  }
  Stretch end_recording() override {
    Stretch stretch = recorder_ ? recorder_->finish(changes_.now()) : Stretch{};
    recorder_.reset();
    return stretch;
  }

  std::int64_t unfinished_count() const override {
    return static_cast<std::int64_t>(engine_.flows.all().size());
  }

  std::vector<Flow> unfinished_flows() const override {
    std::vector<Flow> flows;
    for (const auto& entry : engine_.flows.all()) flows.push_back(entry.second);
    sort_by_id(flows);
    return flows;
  }

  bool is_quiet() const override { return engine_.transfers.empty() && engine_.flows.is_quiet(); }

  std::vector<PortRef> path_of(const Flow& flow) const override {
    if (flow.message.tree != kNoTree) return {{flow.message.source, 0}};
    Packet header = ConnectionHeaders(flow.message, 0).data();
    header.entropy = flow.entropy;
    return engine_.paths.model().path_of(header);
  }

  NetworkSnapshot snapshot(Picoseconds now) const override {
    NetworkSnapshot snapshot = NetworkSnapshot::idle(engine_.plan, now);
    engine_.resources.add_to(snapshot);
    snapshot.contention = contention_.until(now);
    snapshot.contention.uneven_device = engine_.paths.uneven_device();
    const BlockReport report(snapshot.measurements, now);
    report.add(kNvlinkBytesCounter, engine_.transfers.nvlink_bytes());
    report.add(kReroutesCounter, reroutes_);
    trees_.broker().report(report);
    return snapshot;
  }

  // The flow level holds no packets, so these are empty.
  Activity activity() const override { return {}; }
  BufferSnapshot buffer_snapshot(NodeId /*node*/) const override { return {}; }
  LaneSnapshot lane_snapshot(PortRef /*end*/, Lane /*lane*/) const override { return {}; }

 private:
  void schedule_faults() {
    // The value is true if flows may take other paths after the change.
    std::map<Picoseconds, bool> changes;
    std::set<Picoseconds> reroutes;
    for (const Fault& fault : engine_.plan.faults) {
      const bool is_cut = fault.kind == Fault::Kind::kLinkDown;
      for (const Picoseconds time : {fault.start_ps, fault.end_ps}) {
        if (time == kNever) continue;
        changes[time] |= is_cut || (fault.is_of_link() && engine_.resources.has_trunks());
        if (is_cut) reroutes.insert(time + fault.reroute_ps);
      }
    }
    for (const auto& change : changes)
      changes_.at(change.first, [this, change] { follow_faults(change.second); });
    for (const Picoseconds time : reroutes) changes_.at(time, [this] { follow_routes(); });
  }

  void follow_faults(bool moves_flows) {
    engine_.transfers.resize([this] { engine_.resources.follow_faults(changes_.now()); });
    if (moves_flows)
      engine_.transfers.reroute([this] { engine_.paths.follow_links(changes_.now()); });
  }

  void follow_routes() {
    ++reroutes_;
    engine_.transfers.reroute([this] { engine_.paths.follow_routes(changes_.now()); });
  }

  NetworkContext context_;
  FlowEngine engine_{context_.plan, context_.partitions.scheduler(0), *context_.observers.front()};
  MessageSender messages_{engine_};
  TreeSender trees_{context_, engine_};
  StreamSender streams_{context_, engine_, messages_, trees_};
  ContentionWatch contention_{engine_};
  std::optional<StretchRecorder> recorder_;
  CallQueue changes_{engine_.scheduler, EventPhase::kFaults};
  std::int64_t reroutes_ = 0;
};

const Networks::Shipped kFlowLevel(
    "flow", [](const NetworkContext& context) { return std::make_unique<FlowNetwork>(context); },
    flow_level_traits());

}  // namespace
}  // namespace weft
