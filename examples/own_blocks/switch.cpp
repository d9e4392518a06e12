// A SystemC switch of your own, which replaces one node. It stores each packet whole in an
// unbounded queue, and has one thread per output. It has no flow control.

#include <deque>
#include <map>

#include <weft/base/settings.hpp>
#include <weft/fabric/device_model.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/link/node_module.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace {

const weft::DurationParameter kLatency =
    weft::declare("switch.fifo.latency", "100ns",
                  "From a packet's last bit in to its first bit out.")
        .between("1ns", "1ms")
        .when("switch.model", {"fifo"});

class FifoSwitch final : public weft::NodeModule {
 public:
  FifoSwitch(const sc_core::sc_module_name& name, const weft::NodeContext& context,
             weft::Picoseconds latency_ps)
      : NodeModule(name),
        routes_(*context.routes),
        gap_bytes_(context.device.link.framing.gap_bytes()),
        latency_ps_(latency_ps) {
    for (const weft::PortConfig& config : context.ports)
      ports_.emplace_back(sc_core::sc_gen_unique_name("port"), *this, config.cable);
  }

  weft::LinkSide sockets(weft::PortId port) override { return ports_[port].sockets; }
  weft::Activity activity() const override { return {packets_held_, /*steps=*/packets_sent_}; }
  weft::BufferSnapshot buffer_snapshot() const override { return {bytes_held_}; }

  weft::DeviceSnapshot snapshot(const weft::BlockReport& report) const override {
    weft::DeviceSnapshot snapshot;
    for (const FifoPort& port : ports_) snapshot.ports.push_back({port.counters});
    snapshot.packets.held = packets_held_;
    report.add(weft::kBufferPeakCounter, peak_bytes_);
    return snapshot;
  }

 private:
  struct Stored {
    weft::Packet packet;
    weft::PortCounters* ingress;
  };

  struct FifoPort : sc_core::sc_module, weft::LinkEndpoint {
    FifoPort(const sc_core::sc_module_name& name, FifoSwitch& parent, const weft::Cable& its_cable)
        : sc_module(name), owner(parent), cable(its_cable) {
#if SC_VERSION_MAJOR < 3
      SC_HAS_PROCESS(FifoPort);
#endif
      SC_THREAD(send);
    }

    /// The link announces a frame before the frame has arrived. So the packet is queued under the
    /// time at which it will be ready to send.
    tlm::tlm_sync_enum nb_transport_fw(weft::Transfer& transfer, weft::LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      if (phase == weft::LinkPhase::kAbort) last_announced->is_corrupt = true;
      if (phase != weft::LinkPhase::kPacket) return tlm::TLM_COMPLETED;
      ++owner.packets_held_;
      ++counters.packets_received;
      counters.bytes_received += transfer.packet.frame_bytes;
      owner.bytes_held_ += transfer.packet.frame_bytes;
      owner.peak_bytes_ = std::max(owner.peak_bytes_, owner.bytes_held_);

      FifoPort& output = owner.ports_[owner.routes_.usual_port(transfer.packet.destination)];
      const sc_core::sc_time until_ready =
          delay + weft::to_sc_time(transfer.duration_ps + owner.latency_ps_);
      last_announced =
          &output.queue
               .emplace(sc_core::sc_time_stamp() + until_ready, Stored{transfer.packet, &counters})
               ->second.packet;
      output.ready.notify(until_ready);
      return tlm::TLM_COMPLETED;
    }

    void send() {
      for (;;) {
        while (queue.empty()) wait(ready);
        if (const sc_core::sc_time due = queue.begin()->first; due > sc_core::sc_time_stamp()) {
          wait(due - sc_core::sc_time_stamp(), ready);
          continue;
        }
        const Stored stored = queue.extract(queue.begin()).mapped();
        --owner.packets_held_;
        owner.bytes_held_ -= stored.packet.frame_bytes;
        if (stored.packet.is_corrupt) {
          stored.ingress->count_drop(weft::DropCause::kLinkLoss);
        } else {
          transmit(stored.packet);
        }
      }
    }

    void transmit(const weft::Packet& packet) {
      weft::Transfer transfer{weft::time_to_send(packet.frame_bytes + owner.gap_bytes_, cable.rate),
                              packet};
      weft::LinkPhase phase = weft::LinkPhase::kPacket;
      sc_core::sc_time delay = weft::to_sc_time(cable.delay_ps);
      sockets.tx->nb_transport_fw(transfer, phase, delay);
      ++owner.packets_sent_;
      counters.count_sent(packet);
      counters.busy_ps += transfer.duration_ps;
      wait(weft::to_sc_time(transfer.duration_ps));
    }

    FifoSwitch& owner;
    weft::Cable cable;
    weft::LinkSockets sockets{"link", *this};
    weft::PortCounters counters;
    std::multimap<sc_core::sc_time, Stored> queue;
    sc_core::sc_event ready;
    weft::Packet* last_announced = nullptr;
  };

  const weft::RouteTable& routes_;
  weft::Bytes gap_bytes_;
  weft::Picoseconds latency_ps_;
  std::deque<FifoPort> ports_;
  std::int64_t packets_held_ = 0;
  std::int64_t packets_sent_ = 0;
  weft::Bytes bytes_held_ = 0;
  weft::Bytes peak_bytes_ = 0;
};

const weft::SwitchModels::Entry kFifo("fifo", [](const weft::Settings& settings) {
  const weft::Picoseconds latency_ps = settings.get(kLatency);
  const auto make = [=](const weft::NodeContext& context) {
    return std::make_unique<FifoSwitch>(context.name, context, latency_ps);
  };
  return weft::DeviceModel{make, /*link_end=*/{}, /*min_latency_ps=*/latency_ps};
});

}  // namespace
