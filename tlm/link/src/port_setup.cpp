// The part of Port that builds and connects it, and that changes it when a fault is injected.

#include <weft/link/credit_flow_control.hpp>
#include <weft/link/port.hpp>

#include "port_cold_state.hpp"

namespace weft {
namespace {

std::string port_name(PortId id) { return "port" + std::to_string(id); }

}  // namespace

Port::Port(Device& device, PortId id, const PortConfig& config, std::uint64_t seed)
    : pool_(device.pool()),
      scheduler_(device.scheduler()),
      address_(device.actor(), id),
      latency_ps_(config.near.egress_ps + config.cable.delay_ps),
      outlet_{address_},
      wire_(config.cable.rate),
      gap_bytes_(static_cast<std::uint8_t>(device.link().framing.gap_bytes())),
      is_lossy_(config.cable.loss > 0),
      own_inlet_{address_, 0, config.near.ingress_ps, config.cable.rate},
      rate_(config.cable.rate),
      config_(config),
      cold_(new ColdState{device, Random(seed, device.basename() + ("." + port_name(id)))}) {
  if (device.names_blocks_) {
    cold_->name = std::make_unique<BlockName>(port_name(id).c_str());
    cold_->sockets = std::make_unique<LinkSockets>(port_name(id), *this);
  }
  const LinkLayer& layer = device.link().layer_of(config.cable);
  replace_flow_control(layer.flow_control.make(context()));
  if (layer.retry.make) cold_->retry = layer.retry.make(context());
  has_retry_ = cold_->retry != nullptr;
  always_asks_ = has_retry_ || !layer.is_work_conserving;
  if (!device.link().framing.flits) return;
  set_due(kFlits, true);
  cold_->flit_sender = std::make_unique<FlitSender>(context(), cold_->random);
  cold_->flit_receiver = std::make_unique<FlitReceiver>(context());
}

Port::~Port() = default;

LinkSockets& Port::sockets() {
  if (!has_sockets()) {
    cold_->sockets = std::make_unique<LinkSockets>(
        cold_->device.basename() + ("_" + port_name(address_.port())), *this);
  }
  return *cold_->sockets;
}

bool Port::has_sockets() const { return cold_->sockets != nullptr; }

PortContext Port::context() { return {*this, cold_->device.link(), config_, *cold_->qos}; }

void Port::use_qos(const QosConfig& qos) {
  cold_->qos = &qos;
  always_asks_ = always_asks_ || qos.is_shaped();
}

void Port::replace_flow_control(std::unique_ptr<FlowControl> flow_control) {
  flow_control_.replace(std::move(flow_control));
}

/// This may be called again, with another peer.
void Port::connect(LinkInterface& peer) {
  if (direct_peer_ != nullptr) *(direct_peer_->inlet_ = &direct_peer_->own_inlet_) = outlet_;
  peer_ = &peer;
  direct_peer_ = dynamic_cast<Port*>(&peer);
  if (direct_peer_ != nullptr &&
      (&direct_peer_->pool_ != &pool_ || &direct_peer_->scheduler_ != &scheduler_ ||
       direct_peer_->inlet_ != &direct_peer_->own_inlet_))
    direct_peer_ = nullptr;
  if (direct_peer_ != nullptr) *(direct_peer_->inlet_ = &outlet_) = direct_peer_->own_inlet_;
  update_path();
}

void Port::update_path() {
  is_watched_ = cold_->device.watcher() != nullptr;
  if (is_watched_ && !cold_->last_sent) cold_->last_sent = std::make_unique<PacketHeaders>();
  has_fast_path_ = direct_peer_ != nullptr && !is_lossy_ && !is_down_ && !has_retry_ &&
                   !direct_peer_->has_retry_ && !is_watched_ && !has_flits();
  has_credits_both_ends_ = has_fast_path_ && flow_control_.shipped() != nullptr &&
                           direct_peer_->flow_control_.shipped() != nullptr &&
                           direct_peer_->metered_ == metered_;
}

void Port::cut_through() {
  constexpr std::uint32_t kLongestPs = (1U << 31) - 1;
  static_assert(time_to_send(kCutThroughBytes, kSlowestRate / 2) <= kLongestPs);
  if (!has_retry_)
    inlet_->header_ps =
        static_cast<std::uint32_t>(time_to_send(kCutThroughBytes, rate_)) & kLongestPs;
}

void Port::arrive_at_head() {
  if (!has_retry_) inlet_->header_ps = kAtHeadPs;
}

// Faults.

/// A link of flits finishes the packets that it has already started.
void Port::set_down(bool is_down, Picoseconds now) {
  if (is_down && now < wire_.free_at() && !has_flits()) {
    if (is_watched_ && !has_retry_ && sending_lane_ != kNoLane)
      watcher().on_drop(address_.port(), *cold_->last_sent, DropCause::kLinkDown);
    announce_bad_crc(false, now);
  }
  sending_lane_ = kNoLane;
  is_down_ = is_down;
  update_path();
  schedule(now, kWake);
}

void Port::set_rate(BitsPerSecond rate) {
  wire_.set_rate(inlet_->rate = rate_ = rate);
  if (inlet_->header_ps > kAtHeadPs) cut_through();
  cold_->device.on_rate_change(address_.port(), rate);
}

void Port::set_storm(bool is_storming, Picoseconds now) {
  flow_control_->set_storm(is_storming);
  schedule(now, kWake);
}

void Port::set_errors(const ErrorRate& errors) {
  cold_->errors = errors;
  if (has_flits()) flit_sender().set_errors(errors);
  is_lossy_ = config_.cable.loss > 0 || errors.of_frame > 0 || errors.of_bit > 0;
  update_path();
}

}  // namespace weft
