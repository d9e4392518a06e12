#pragma once

#include <unordered_map>

#include <weft/transport/congestion_control.hpp>
#include <weft/transport/receiver_control.hpp>

namespace weft {

/// Answers a marked packet with a congestion notification packet (CNP), at most once per interval
/// for each connection.
class CnpGenerator final : public ReceiverControl {
 public:
  CnpGenerator(const CongestionScheme::Notices& config, CnpSender& sender)
      : config_(config), sender_(sender) {}

  void on_packet(const Connection& connection, const Packet& packet, Picoseconds now) override {
    if (packet.congestion_marked) answer(connection.number, now);
  }

  void on_close(const Connection& connection) override { next_cnp_ps_.erase(connection.number); }

 private:
  [[gnu::noinline]] void answer(QueuePairNumber number, Picoseconds now) {
    if (config_.interval_ps > 0) {
      Picoseconds& next_ps = next_cnp_ps_[number];
      if (now < next_ps) return;
      next_ps = now + config_.interval_ps;
    }
    sender_.send_cnp(number, 0, config_.delay_ps, config_.priority);
  }

  CongestionScheme::Notices config_;
  CnpSender& sender_;
  std::unordered_map<QueuePairNumber, Picoseconds> next_cnp_ps_;
};

}  // namespace weft
