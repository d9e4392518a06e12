#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>

#include <weft/link/link_config.hpp>
#include <weft/wire/transfer.hpp>

namespace weft {

/// Checks the calls in both directions of one link: framing, timing, credits, pauses and retry. It
/// keeps its own totals, which do not wrap, and shares no logic with the ports that it checks.
class LinkRules {
 public:
  /// `port` is the link as seen from side 0.
  LinkRules(LinkConfig link, const PortConfig& port);

  /// Checks a call from side 0 or 1, with the arrival time that the call announces. Returns the
  /// rule that the call breaks, if any.
  std::optional<std::string> observe(int side, LinkPhase phase, const Transfer& transfer,
                                     Picoseconds arrival_ps);

  /// Records a call's effect on the other side, without checking the call.
  void trust(int side, LinkPhase phase, const Transfer& transfer, Picoseconds arrival_ps);

 private:
  struct ControlFrame {
    Picoseconds effective_ps;
    LinkPhase phase;
    Transfer transfer;
  };

  struct Sender {
    Picoseconds latency_ps = 0;  ///< to the far end of the cable
    Picoseconds ingress_ps = 0;
    Picoseconds pause_response_ps = 0;
    bool may_respond_sooner = false;
    Picoseconds last_tail_ps = 0;
    bool may_abort = false;
    // On a link of flits.
    Lane outer_lane = kNoLane;    ///< the lane of the packet that ends at `last_tail_ps`
    Picoseconds gap_ends_ps = 0;  ///< when the latest gap in that packet ends
    Lane inner_lane = kNoLane;    ///< the lane of the last packet sent in that gap
    Picoseconds inner_tail_ps = 0;
    Picoseconds sideband_free_ps = 0;
    std::deque<ControlFrame> incoming;  ///< control frames on their way to this sender
    std::array<std::int64_t, kServiceLevels> blocks_sent{};
    std::array<std::int64_t, kServiceLevels> blocks_allowed{};
    std::array<Picoseconds, kServiceLevels> paused_until_ps{};
    std::int64_t credit_window = 0;
    std::optional<Picoseconds> last_update_ps;  ///< when its last update of freed credits started
    // Under Weft's own link retry.
    std::int64_t packets_numbered = 0;
    std::deque<Bytes> unacknowledged;  ///< the sizes of the packets not yet acknowledged
    Bytes unacknowledged_bytes = 0;
    std::deque<ControlFrame> acknowledgements;  ///< on their way to this sender
  };

  std::optional<std::string> check_wire(Sender& sender, LinkPhase phase, const Transfer& transfer,
                                        Picoseconds arrival_ps) const;
  static std::optional<std::string> check_gap(Sender& sender, const Transfer& transfer,
                                              Picoseconds arrival_ps);
  std::optional<std::string> check_packet(Sender& sender, const Transfer& transfer,
                                          Picoseconds start_ps) const;
  std::optional<std::string> check_sequence(Sender& sender, const Transfer& transfer,
                                            Picoseconds start_ps) const;
  std::optional<std::string> check_control(const Sender& sender, LinkPhase phase,
                                           const Transfer& transfer) const;
  std::optional<std::string> check_total(Sender& sender, LinkPhase phase, const CreditTotal& total,
                                         Picoseconds start_ps) const;
  Bytes wire_bytes_of(LinkPhase phase, const Transfer& transfer) const;
  void apply_control_frames(Sender& sender, Picoseconds now) const;

  LinkConfig link_;
  LaneMask credited_;
  LaneMask pausable_;
  BitsPerSecond rate_;
  bool may_slow_;
  /// The capacity of a replay buffer. It is 0 unless the link has Weft's own retry.
  std::int64_t replay_frames_ = 0;
  Bytes replay_bytes_ = 0;
  std::array<Sender, 2> senders_;
};

}  // namespace weft
