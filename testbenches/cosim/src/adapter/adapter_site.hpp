#pragma once

#include <functional>
#include <map>
#include <stdexcept>

#include <weft/hca/host_adapter.hpp>

#include "queue_pair_list.hpp"
#include "sparse_memory.hpp"

namespace weft {

/// What an RTL adapter needs to know about the fabric around it. It outlives the adapter's device.
struct AdapterSite {
  const RtlTable& table;
  HostId host;
  /// The table's `queue_pairs`. If none is listed, a queue pair has the same number at both ends,
  /// and any remote key is accepted.
  std::vector<ListedQueuePair> listed;
  std::function<HostAdapter&(HostId)> adapter_of{};
  std::function<bool(HostId)> is_rtl{};
  std::function<SourceId()> begin_source{};
  std::map<HostId, SparseMemory> memories{};

  /// Returns the listed queue pair that a frame from the design belongs to, or null if the table
  /// lists no queue pairs. Throws TransportBreach if it lists some and none matches.
  const ListedQueuePair* pair_for(HostId peer, std::uint32_t peer_number) const;
};

/// Thrown when a frame from the design breaks the rules of its connection. The text continues a
/// sentence that names the frame: "..., which is on UD".
class TransportBreach : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline const ListedQueuePair* AdapterSite::pair_for(HostId peer, std::uint32_t peer_number) const {
  for (const ListedQueuePair& pair : listed) {
    if (pair.peer == peer && pair.peer_number == peer_number) return &pair;
  }
  if (listed.empty()) return nullptr;
  throw TransportBreach("is for queue pair " + std::to_string(peer_number) +
                        ", and none in queue_pairs has that peer and peer_number");
}

}  // namespace weft
