#include <fmt/format.h>

#include <weft/base/error.hpp>
#include <weft/network/peer_numbers.hpp>
#include <weft/sim/event.hpp>

namespace weft {
namespace {

/// The numbers lie in blocks. The first block fits in the 24 bits that a packet's header has.
constexpr std::uint32_t kBlockStride = 2 * kNamedByPeer;
constexpr std::uint32_t kBlocks = (1U << Event::kArgumentBits) / kBlockStride;

std::uint64_t place_of(HostId destination, std::uint32_t number) {
  return std::uint64_t{destination} << 32 | number;
}

}  // namespace

PeerNumbers::PeerNumbers(HostId hosts, bool serves_all_hosts)
    : serves_all_hosts_(serves_all_hosts) {
  while (kNamedByPeer / block_share_ < hosts) block_share_ /= 2;
}

/// Serial 0 is left out, because for host 0 it would give the number of the queue pair for
/// datagrams.
std::uint32_t PeerNumbers::serials() const { return kBlocks * block_share_ - 1; }

QueuePairNumber PeerNumbers::allocate(HostId source, HostId destination) {
  const std::uint32_t serials = this->serials();
  std::uint32_t& serial = last_serials_[source];
  const bool is_used_up = open_counts_[place_of(destination, source)]++ >= serials;
  for (std::uint32_t tried = 0; !is_used_up && tried < serials; ++tried) {
    serial = serial % serials + 1;
    const QueuePairNumber number = number_of(source, serial);
    if (in_use_.insert(place_of(destination, number)).second) return number;
  }
  if (serves_all_hosts_) return borrow(destination);
  throw InputError({},
                   fmt::format("host{} has {} connections open to host{}, which is the most when a "
                               "fabric of this size is cut",
                               source, serials, destination),
                   "use --threads 1, and one partition");
}

/// The loop always ends, because memory runs out long before one destination has all 2^27 numbers
/// in use.
QueuePairNumber PeerNumbers::borrow(HostId destination) {
  for (;;) {
    last_borrowed_ = (last_borrowed_ + 1) % (kBlocks * kNamedByPeer);
    const QueuePairNumber number =
        last_borrowed_ / kNamedByPeer * kBlockStride + kNamedByPeer + last_borrowed_ % kNamedByPeer;
    if (last_borrowed_ != 0 && in_use_.insert(place_of(destination, number)).second) return number;
  }
}

bool PeerNumbers::free(HostId source, HostId destination, QueuePairNumber number) {
  if (in_use_.erase(place_of(destination, number)) == 0) return false;
  const auto count = open_counts_.find(place_of(destination, source));
  if (--count->second == 0) open_counts_.erase(count);
  return true;
}

QueuePairNumber PeerNumbers::number_of(HostId source, std::uint32_t serial) const {
  return serial / block_share_ * kBlockStride + kNamedByPeer + source * block_share_ +
         serial % block_share_;
}

}  // namespace weft
