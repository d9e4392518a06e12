#pragma once

#include <weft/network/nvlink.hpp>

#include "message_sender.hpp"

namespace weft {

/// A copy of the fabric for `StreamCarrier::rehearse`. It has no faults and no other traffic, and
/// keeps its own time. No other traffic shares its NVLinks, so it can use the packet level's model
/// of them.
class IdleCopy final : private TimeKeeper, private NetworkObserver, private HostRuntime {
 public:
  /// The context must outlive the copy.
  explicit IdleCopy(const NetworkContext& context) : context_(context) {}

  void run(HostProgram& program);

 private:
  struct Fabric {
    Fabric(const FabricPlan& plan, Scheduler& scheduler, NetworkObserver& observer)
        : engine(plan, scheduler, observer) {}

    FlowEngine engine;
    MessageSender messages{engine};
  };

  Picoseconds current_time() const override { return rest_ps_; }
  void wake_for(Picoseconds /*time*/) override {}

  void on_sent(const Message& message, Picoseconds now) override;
  void on_received(const Message& message, Picoseconds now) override;
  void on_finished(const Flow& flow) override;
  void on_abandoned(const Flow& /*flow*/) override {}
  void on_delivered(const Delivery& /*delivery*/, Picoseconds /*now*/) override {}

  Picoseconds now() const override { return scheduler_.now(); }
  void start(Message message) override;
  void at(Picoseconds time, std::function<void()> call) override;
  void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) override;
  void meet(Picoseconds latency_ps, std::function<void()> call) override;
  Picoseconds min_signal_latency_ps() const override { return kNever; }

  NetworkObserver& observer() { return *this; }
  const Servers& servers() const { return context_.plan.topology.servers; }

  const NetworkContext& context_;
  HostProgram* program_ = nullptr;
  Picoseconds rest_ps_ = 0;  ///< all earlier events have run
  Scheduler scheduler_{*this};
  CallQueue calls_{scheduler_, EventPhase::kHostPrograms};
  CallQueue calls_for_now_{scheduler_, EventPhase::kAfterNvlink};
  Nvlink nvlink_{context_, 0, scheduler_, *this};
  std::unique_ptr<Fabric> fabric_;  ///< made for the first message that leaves a server
  std::uint64_t unshared_posts_ = 0;
};

}  // namespace weft
