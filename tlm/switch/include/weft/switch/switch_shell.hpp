#pragma once

#include <memory>
#include <vector>

#include <weft/link/device.hpp>
#include <weft/switch/load_monitor.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

class Replicas;
class Switch;
struct SwitchConfig;

/// The kinds of event that only a switch has. At one port and instant, they are handled in this
/// order.
enum SwitchEvent : std::uint8_t {
  kLeavesPipeline = kFirstDeviceEvent,
  kManagerDue,
  kPauseRequest,
  kWatchdogDue,
  kReachesAgent,
  kAgentDue,
  kLookupDue,
  kPolicyDue,
};

/// The services that a switch offers to its blocks: the ports, the pipeline, pause requests, and
/// dropping or trimming a packet.
class SwitchShell : public Device {
 public:
  ~SwitchShell() override;

  const SwitchConfig& config() const { return config_; }
  /// Returns the record of the stored multicast packets. Null unless the fabric has multicast
  /// groups.
  Replicas* replicas() const { return replicas_.get(); }
  const Pipeline& pipeline() const { return pipeline_; }

  /// Makes a port look for a packet to send before this instant ends.
  void activate(PortId id) {
    if (std::exchange(states_[id].is_active, true)) return;
    (first_active_ == kNoPort ? first_active_ : states_[last_active_].next_active) = id;
    last_active_ = id;
  }
  /// Asks the peer of an ingress port to pause or resume a priority. The request reaches the port
  /// after the pipeline's admission latency.
  [[gnu::noinline]] void request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now);
  /// Sets the priorities that a port's lookup queue wants paused, with the same latency as
  /// `request_pause`. A priority resumes once neither the lookup queue nor the buffer wants it
  /// paused.
  void request_port_pause(PortId ingress, LaneMask priorities, Picoseconds now);
  /// Frees the slot of a routed packet, and counts the drop at the port `place`.
  [[gnu::noinline]] void drop(Slot slot, PortId place, DropCause cause, Picoseconds now);
  /// Cuts a routed packet down to its headers, and moves it to `priority`.
  [[gnu::noinline]] void trim(Descriptor& descriptor, Priority priority);
  /// Lets no packet through an ingress pipeline before `time`. This is for a block that sets its
  /// own pace, such as RTL.
  void stall_ingress(PipelineId pipeline, Picoseconds time) { pipeline_.stall(pipeline, time); }
  /// Keeps an output from starting another packet before `time`.
  void stall_egress(PortId egress, Picoseconds time) { pipeline_.hold_reads(egress, time); }
  /// Notifies the stall detector that a packet has moved inside the switch.
  void note_step() { ++steps_; }

  Activity activity() const override {
    return Device::activity() += {0, steps_, pipeline_.busy_until_ps()};
  }

 protected:
  SwitchShell(const sc_core::sc_module_name& name, const DeviceContext& context,
              const SwitchConfig& config, const std::vector<PortConfig>& ports);

  /// Records that a packet is leaving the switch by `egress`. If its tail has not arrived yet, a
  /// later abort on its ingress link is passed on to that port.
  void note_departure(const Descriptor& descriptor, Picoseconds now, PortId egress);
  /// Frees the slot of a packet that ends in this switch, and returns the packet.
  Packet take(Slot slot, Picoseconds now);
  /// Calls `serve(id)` for each active port. A call may activate further ports.
  template <class Serve>
  void serve_active_ports(Serve serve) {
    while (first_active_ != kNoPort) {
      const PortId id = first_active_;
      first_active_ = std::exchange(states_[id].next_active, kNoPort);
      states_[id].is_active = false;
      serve(id);
    }
  }
  /// Prepares the switch to store multicast packets.
  void expect_multicast();
  /// Passes the pause or resume of a kPauseRequest event to its port.
  void apply_pause_request(const Event& event);
  LoadMonitor& loads() { return loads_; }
  Pipeline& mutable_pipeline() { return pipeline_; }

 private:
  friend struct Prefetcher<Switch>;
  friend struct ReleasedMembers<Switch>;

  struct PortState {
    Picoseconds last_pause_request_ps = 0;
    /// The tail time of the last packet from this ingress that was forwarded or dropped before its
    /// tail had arrived.
    Picoseconds cut_through_tail_ps = 0;
    PortId cut_through_egress = kNoPort;
    PortId next_active = kNoPort;
    bool is_active = false;
    std::uint8_t paused_by_buffer = 0;  ///< a mask of priorities
    std::uint8_t paused_by_fifo = 0;
  };

  void schedule_pause_request(PortId ingress, std::uint32_t argument, bool is_resume,
                              Picoseconds now);
  void on_abort(PortId ingress, Slot slot) override;
  void on_rate_change(PortId id, BitsPerSecond rate) override { pipeline_.set_rate(id, rate); }

  std::vector<PortState> states_;
  PortId first_active_ = kNoPort;
  PortId last_active_ = kNoPort;
  std::int64_t steps_ = 0;
  const SwitchConfig& config_;
  LoadMonitor loads_;
  Pipeline pipeline_;
  std::unique_ptr<Replicas> replicas_;
};

}  // namespace weft
