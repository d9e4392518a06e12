#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/flow.hpp>
#include <weft/fabric/idle_path.hpp>
#include <weft/hca/hca.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/switch/switch.hpp>

namespace weft {

/// A plan, built: its adapters and switches as child modules, bound link by link.
class Fabric final : public sc_core::sc_module, private HcaListener {
 public:
  /// The wheel, the plan and the observer must outlive the fabric.
  Fabric(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
         FlowObserver& observer);
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  ~Fabric() override;

  /// Starts a message now. It must have passed FabricPlan::check.
  const Flow& post(const Message& message);

  std::int64_t unfinished_count() const { return static_cast<std::int64_t>(flows_.size()); }
  /// In the order of posting.
  std::vector<Flow> unfinished_flows() const;

  /// Packets on cables and in switches.
  std::int64_t packets_held() const;

  const FabricPlan& plan() const { return plan_; }
  const std::vector<std::unique_ptr<Hca>>& hosts() const { return hosts_; }
  const std::vector<std::unique_ptr<Switch>>& switches() const { return switches_; }
  const Device& device(NodeId node) const { return *devices_[node]; }

  /// The first few things that the link checkers have reported.
  const std::vector<std::string>& violations() const { return violations_; }

 private:
  struct OpenFlow {
    Flow flow;
    QueuePairNumber queue_pair;
  };

  void on_sent(RequestId id, Picoseconds now) override;
  void on_completion(RequestId id, bool succeeded, Picoseconds now) override;
  void on_delivery(const Packet& packet, Picoseconds now) override;

  void bind_links();
  QueuePairNumber queue_pair_for(const Message& message, Priority priority);
  Picoseconds best_time(const Message& message, Packet header) const;
  IdlePath trace(const Packet& header) const;

  EventWheel& wheel_;
  const FabricPlan& plan_;
  FlowObserver& observer_;
  std::vector<std::unique_ptr<Hca>> hosts_;
  std::vector<std::unique_ptr<Switch>> switches_;
  std::vector<Device*> devices_;  ///< by node
  std::vector<std::unique_ptr<LinkChecker>> checkers_;
  std::vector<std::string> violations_;
  std::unordered_map<FlowId, OpenFlow> flows_;
  std::unordered_map<std::uint64_t, QueuePairNumber> shared_queue_pairs_;
  FlowId next_flow_ = 0;
};

}  // namespace weft
