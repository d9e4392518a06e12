#pragma once

#include <array>

#include <weft/base/fifo.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

namespace weft {

/// Ultra Ethernet's credit-based flow control (CBFC). For each lane, the sender counts the credits
/// that it has consumed, and the receiver sends updates with the total that it has freed. Consumed
/// may exceed freed by at most the size of the lane's buffer. The sender also sends its consumed
/// total in a sync frame, so that the receiver can return the credits of lost packets.
///
/// Real ports repeat both totals continually. Only a repeat that can change something is simulated,
/// so an idle link costs nothing.
class EthernetCredits final : public FlowControl {
 public:
  explicit EthernetCredits(const PortContext& context);

  bool may_send(Lane lane, Bytes frame_bytes) const override {
    return credits(lane) >= link_.blocks_in(frame_bytes);
  }
  void on_send(Lane lane, Bytes frame_bytes) override;
  void on_abort(Lane lane, Picoseconds now) override { sync_later(lane, now); }
  bool on_receive(Lane lane, Bytes frame_bytes) override;
  void on_release(Lane lane, Bytes frame_bytes) override;

  void send_frame(Picoseconds now) override;
  void on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) override;
  void on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) override;

  Bytes uncredited_bytes() const override { return outstanding_ * link_.credit_block_bytes; }
  std::int64_t credits(Lane lane) const override { return window_ - outstanding(lane); }
  std::int64_t free_blocks(Lane lane) const override;
  bool is_at_rest() const override;
  Picoseconds busy_until_ps() const override { return std::max(sync_ps_, next_update_ps_); }
  void report(const BlockReport& report) const override;

 private:
  enum CreditTimer : std::uint8_t { kUpdateArrives, kSyncArrives, kOwnTimer };
  /// The arguments of kOwnTimer. The value 1 is reserved for `with_timing`.
  enum OwnTimer : std::uint8_t { kSpacingEnds = 0, kRepeatDue = 2, kSyncDue };

  /// One lane's counters, which wrap.
  struct Totals {
    std::uint32_t consumed = 0;
    std::uint32_t freed_by_peer = 0;
    std::uint32_t received = 0;
    std::uint32_t freed = 0;
  };

  struct Sync {
    CreditTotal consumed;
    std::uint32_t link_sequence;
  };

  std::int64_t outstanding(Lane lane) const {
    return wrap_link_counter(totals_[lane].consumed - totals_[lane].freed_by_peer);
  }
  void free_credits(Lane lane, std::int64_t count, Picoseconds now);
  void send_update(Picoseconds now);
  void send_sync(Picoseconds now);
  void sync_later(Lane lane, Picoseconds now);
  void start_syncs();
  void take_sync(const Sync& sync, Picoseconds now);
  void offer_frames(Picoseconds now);

  Port& port_;
  const LinkConfig& link_;
  LaneMask lanes_;
  std::int64_t window_;           ///< the maximum credits that a lane may have outstanding
  std::int64_t outstanding_ = 0;  ///< in all lanes
  std::array<Totals, kEthernetPriorities> totals_{};

  LaneMask updates_due_ = 0;
  LaneMask updates_to_repeat_ = 0;
  Lane last_updated_lane_ = 0;
  Picoseconds next_update_ps_ = 0;
  Timer spacing_timer_;
  Timer repeat_timer_;

  LaneMask unsynced_ = 0;  ///< the lanes that may have lost a packet since their last sync
  LaneMask syncs_due_ = 0;
  Picoseconds sync_ps_ = 0;  ///< the time for which the sync timer was last set
  Fifo<Sync> syncs_arriving_;
  std::int64_t syncs_sent_ = 0;
  std::int64_t credits_repaired_ = 0;
};

}  // namespace weft
