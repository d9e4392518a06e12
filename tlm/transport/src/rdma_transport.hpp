#pragma once

#include <weft/base/pluggable.hpp>
#include <weft/transport/path_selector.hpp>
#include <weft/transport/transport.hpp>

#include "cnp_generator.hpp"

namespace weft {

/// The RDMA transport of one adapter. It holds what the endpoints share: the congestion control
/// scheme and the statistics.
class RdmaTransport final : public TransportLayer, private CnpSender {
 public:
  struct Config {
    CongestionScheme congestion;
    PathSelectorScheme paths;
  };

  RdmaTransport(const TransportContext& context, std::shared_ptr<const Config> config);

  std::unique_ptr<Endpoint> make_endpoint(EndpointOwner& owner,
                                          const QueuePairOptions& options) override;
  void on_timer(Picoseconds now) override { receiver_->on_timer(now); }
  void report(const BlockReport& report) const override;

  const TransportContext& context() const { return context_; }
  const Config& config() const { return *config_; }
  /// The framing of the packets that a queue pair with these options sends.
  const Framing& framing_for(const QueuePairOptions& options);
  /// The receiving side of congestion control. It is empty if marks are ignored.
  const Pluggable<ReceiverControl, CnpGenerator>& receiver() const { return receiver_; }

  /// An endpoint has reached its limit of outstanding reads (`change` is 1), or has dropped below
  /// it (-1).
  void note_read_limit(int change, Picoseconds now) {
    context_.counters.at_read_limit.set((endpoints_at_read_limit_ += change) > 0, now);
  }
  /// Records how many packets of one aggregation tree have been made and not yet answered.
  void note_operands_ahead(std::int64_t packets) {
    context_.counters.most_operands_ahead =
        std::max(context_.counters.most_operands_ahead, packets);
  }
  void note_repeated_atomic() { ++repeated_atomics_; }

 private:
  void send_cnp(QueuePairNumber number, std::uint32_t word, Picoseconds delay_ps,
                std::optional<Priority> priority) override;
  void wake_at(Picoseconds time) override { context_.adapter.wake_transport(time); }

  TransportContext context_;
  Pluggable<ReceiverControl, CnpGenerator> receiver_;
  std::shared_ptr<const Config> config_;
  std::int64_t endpoints_at_read_limit_ = 0;
  std::unique_ptr<const Framing> multicast_framing_;  ///< made when it is first needed
  std::int64_t repeated_atomics_ = 0;
};

}  // namespace weft
