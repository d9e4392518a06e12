#pragma once

#include <unordered_map>
#include <unordered_set>

#include <weft/wire/address.hpp>

namespace weft {

/// Lets a host choose the number of the queue pair at the far end of a connection, without asking
/// that end. These numbers have the bit kNamedByPeer. Each host has its own share of them, which it
/// uses in turn.
class PeerNumbers {
 public:
  /// With `serves_all_hosts`, a host that has used up its share at a destination borrows numbers
  /// from other hosts' shares.
  PeerNumbers(HostId hosts, bool serves_all_hosts);

  /// How many numbers one host has at each destination.
  static std::uint32_t share_of_each(HostId hosts) { return PeerNumbers(hosts, false).serials(); }

  /// Throws InputError if no number is left.
  QueuePairNumber allocate(HostId source, HostId destination);
  /// Frees a number. Returns false if the number was not in use.
  bool free(HostId source, HostId destination, QueuePairNumber number);

 private:
  std::uint32_t serials() const;
  QueuePairNumber borrow(HostId destination);
  QueuePairNumber number_of(HostId source, std::uint32_t serial) const;

  bool serves_all_hosts_;
  std::uint32_t last_borrowed_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> open_counts_;  ///< by destination and source
  std::uint32_t block_share_ = kNamedByPeer;
  std::unordered_map<HostId, std::uint32_t> last_serials_;
  std::unordered_set<std::uint64_t> in_use_;  ///< each number, combined with its destination
};

}  // namespace weft
