#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey.hpp>

#include "reason_texts.hpp"

namespace weft {

/// The packets that one end sent for a flow. The train indexes their order at each stage, and
/// records why any of them was wasted.
class Train {
 public:
  /// One step of one of the train's packets.
  struct Place {
    Picoseconds end_ps = 0;
    std::size_t packet = 0;
    std::size_t step = 0;

    bool operator<(const Place& other) const {
      return std::tie(end_ps, packet) < std::tie(other.end_ps, other.packet);
    }
  };

  /// One kind of step at one port. For a DMA fetch or write, a stage covers the whole adapter.
  struct Stage {
    std::vector<Place> passes{};  ///< sorted by end time
    Picoseconds min_ps = kNever;

    /// The last packet to pass the stage before `place`, or null.
    const Place* before(const Place& place) const;
  };

  /// `answers` are the replies to the train's packets. The arguments must outlive the train.
  Train(const Sending& sending, const std::vector<const Journey*>& answers, bool is_reliable);

  const Sending& sending() const { return sending_; }
  std::size_t size() const { return sending_.packets.size(); }
  const Journey& operator[](std::size_t packet) const { return *sending_.packets[packet]; }
  const Stage& stage_of(const PacketStep& step) const;

  /// Why a packet was wasted. Unset if the receiver accepted it or still may, or if the service
  /// never retransmits.
  const std::optional<Reason>& waste_of(std::size_t packet) const { return wastes_[packet]; }
  /// Why a packet was retransmitted. The index `size()` means the next packet. Unset if nothing is
  /// known to be lost.
  std::optional<Reason> why_repeated(std::size_t packet) const;
  /// The reason for the last wasted packet that was made by `time`.
  std::optional<Reason> last_waste(Picoseconds time) const;
  /// The reason for the loss of an answer that was sent in this interval, if there was such a loss.
  std::optional<Reason> lost_answer(Picoseconds from_ps, Picoseconds to_ps) const;
  /// The port that marked or trimmed the largest number of the train's packets.
  const std::optional<PortRef>& signalled_at() const { return signalled_at_; }
  /// The switch port at which the packets waited longest in total.
  const std::optional<PortRef>& queued_longest_at() const { return queued_longest_at_; }
  /// The port that sent the fewest of the packets, among the host's first `ports` ports.
  PortRef least_used_port(HostId host, PortId ports) const;
  /// The sender's first change of state after `time`. The result is never the first change in the
  /// list, so it has a predecessor.
  std::vector<SenderChange>::const_iterator change_after(Picoseconds time) const;

 private:
  void index_stages();
  void find_wastes(bool met_unready_receiver);
  std::optional<Reason> judge(std::size_t packet, bool met_unready_receiver) const;
  void find_congested_ports();

  const Sending& sending_;
  std::vector<const Journey*> lost_answers_;  ///< in the order of sending
  std::map<std::pair<PacketStep::Kind, PortRef>, Stage> stages_;
  std::vector<std::optional<Reason>> wastes_;
  std::vector<std::optional<std::size_t>> earlier_copies_;
  std::optional<PortRef> signalled_at_;
  std::optional<PortRef> queued_longest_at_;
};

}  // namespace weft
