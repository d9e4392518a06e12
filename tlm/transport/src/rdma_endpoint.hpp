#pragma once

#include <weft/sim/timer.hpp>
#include <weft/transport/detail/receive_queue.hpp>

#include "pacer.hpp"
#include "path_tracker.hpp"
#include "rdma_transport.hpp"

namespace weft {

/// One end of an RC or UC connection, or a queue pair that sends and receives datagrams. Its read
/// responses and its own requests share one turn at the port and one congestion control. Responses
/// go first.
class RdmaEndpoint final : public Endpoint {
 public:
  RdmaEndpoint(RdmaTransport& transport, EndpointOwner& owner, const QueuePairOptions& options);

  void append(WorkRequest work, const Timeline& timeline) override {
    sends_.append(std::move(work), timeline);
  }
  void post_receive(const ReceiveRequest& request) override { receives_.post(request); }
  bool is_idle() const override { return sends_.is_idle(); }
  bool may_spread_packets() const override {
    return service_ == ServiceType::kReliable && membership_ == nullptr;
  }
  void update(Picoseconds now) override;

  Bytes next_frame_bytes() const override {
    return receives_.has_response() ? receives_.next_response_bytes() : sends_.next_frame_bytes();
  }
  TxDescriptor packetize(Picoseconds now) override;
  SendLimits limits(Picoseconds now) const override {
    return pacer_.limits(control_.get(), line_rate_, now);
  }
  void on_transmit(const PacketHeaders& packet, std::int64_t cookie, const TxTimes& times) override;
  void on_fetch_refused(const Packet& packet, Picoseconds now) override;

  RxDescriptor receive(const Packet& packet, Picoseconds now) override;
  void on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                  Picoseconds now) override;
  void receive_control(const Packet& packet, Picoseconds now) override;

  void on_receive_consumed(Picoseconds now) override;
  void on_timer(unsigned timer, Picoseconds now) override;
  void on_close(Picoseconds now) override;
  void prefetch_for(bool receives_data) const override;

 private:
  enum RdmaTimer : std::uint8_t { kTxDone, kCnpTakesEffect, kTimeoutDue, kReposted };

  static constexpr std::int64_t kReadResponseCookie = -2;

  std::int64_t operands_ahead() const { return sends_.next_index() - receives_.expected_index(); }
  bool is_at_tree_window() const;
  bool is_at_congestion_window() const;
  /// True if some read's responses have yet to leave the adapter.
  bool owes_responses() const {
    return receives_.has_response() || responses_fetching_ > 0 || receives_.awaits_atomics();
  }
  void note_read_limit(bool is_at_limit, Picoseconds now);

  bool is_well_formed(const Packet& packet) const;
  RxDescriptor judge(const Packet& packet, Picoseconds now);
  [[gnu::noinline]] void ask_for_telemetry(Packet& packet) const;
  [[gnu::noinline]] void pass_telemetry(const Packet& response, AckInfo ack);
  [[gnu::noinline]] void choose_path(Packet& packet, Picoseconds now);
  void take_response(const Packet& response, Picoseconds now);
  [[gnu::noinline]] void notify_loss(LossInfo::Sign sign, Picoseconds now);
  [[gnu::noinline]] bool wait_for_receiver(Picoseconds now);
  void on_timeout(Picoseconds now);
  void answer(Packet packet);
  [[gnu::noinline]] void answer_after_error(const Packet& packet, const RxDescriptor& descriptor,
                                            bool is_refused);
  [[gnu::noinline]] void finish_message(Picoseconds now);
  void execute(const ReceiveQueue::AtomicRequest& request);

  /// Returns false if the queue pair has failed, and so is closed.
  bool complete_finished(Picoseconds now);
  [[gnu::noinline]] void complete_oldest(Completion::Status status, Picoseconds now);
  [[gnu::noinline]] void fail(Completion::Status status, Picoseconds now);

  // The members that most packets use come first, so that they share cache lines.
  EndpointOwner& owner_;
  RdmaTransport& transport_;
  const TreeMembership* membership_;
  std::unique_ptr<CongestionControl> control_;
  std::unique_ptr<PathTracker> paths_;
  ServiceType service_;
  bool is_selective_;
  bool is_at_read_limit_ = false;
  std::int32_t responses_fetching_ = 0;  ///< responses that are made but not yet sent
  Timer timeout_timer_;
  BitsPerSecond line_rate_ = 0;
  Pacer pacer_;
  SendQueue sends_;
  ReceiveQueue receives_;
  std::int64_t rnr_naks_ = 0;  ///< since a request last completed
  /// The unreliable requests whose last packets are on a wire: each one's serial number, and when
  /// its packet ends. After a change of port there may be several.
  Fifo<std::pair<std::int64_t, Picoseconds>> leaving_;
  Fifo<std::uint32_t> cnp_words_;   ///< the words of the CNPs that have yet to take effect
  std::optional<Packet> held_ack_;  ///< held until the earlier read responses have left
  const HostMemory* memory_;
};

}  // namespace weft
