#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey.hpp>

#include "whys.hpp"

namespace weft {

/// The packets that one end made for a flow, indexed: which went before which at each stage, and
/// why any was of no use.
class Train {
 public:
  /// A step of one of its packets.
  struct Place {
    Picoseconds end_ps = 0;
    std::size_t packet = 0;
    std::size_t step = 0;

    bool operator<(const Place& other) const {
      return std::tie(end_ps, packet) < std::tie(other.end_ps, other.packet);
    }
  };

  /// One kind of step at one port, or for a fetch or a write, in one adapter.
  struct Stage {
    std::vector<Place> passes{};  ///< in order
    Picoseconds least_ps = kNever;

    /// The last one that passed before this.
    const Place* before(const Place& place) const;
  };

  /// What it is given must outlive it. `answers` are those that its packets brought.
  Train(const Sending& sending, const std::vector<const Journey*>& answers, bool is_reliable);

  const Sending& sending() const { return sending_; }
  std::size_t size() const { return sending_.packets.size(); }
  const Journey& operator[](std::size_t packet) const { return *sending_.packets[packet]; }
  const Stage& stage_of(const PacketStep& step) const;

  /// Unset if its receiver took it or still may, or if nothing is ever sent again.
  const std::optional<Reason>& waste_of(std::size_t packet) const { return wastes_[packet]; }
  /// For a repeat, or with `size()`, for the next packet. Unset if nothing is known to be lost.
  std::optional<Reason> why_repeated(std::size_t packet) const;
  /// Of the last packet that was made by then and was of no use.
  std::optional<Reason> last_waste(Picoseconds time) const;
  /// If an answer that was sent in this time was lost.
  std::optional<Reason> lost_answer(Picoseconds from_ps, Picoseconds to_ps) const;
  /// The port that marked or trimmed most of its packets.
  const std::optional<PortRef>& signalled_at() const { return signalled_at_; }
  /// The port of a switch at which they waited longest in all.
  const std::optional<PortRef>& queued_longest_at() const { return queued_longest_at_; }
  /// Of a host's first so many.
  PortRef least_used_port(HostId host, PortId ports) const;
  /// Of its sender's changes, and never the first.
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
