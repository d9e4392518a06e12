#pragma once

#include <map>
#include <vector>

#include <weft/network/flow_responder.hpp>

namespace weft {

/// The receiving software of a host that belongs to a multicast group. One queue pair receives the
/// datagrams of all the host's groups, and this class reassembles their messages. Nothing is
/// retransmitted, so a message that has lost a datagram never arrives.
class MulticastMember final : private QueuePairListener {
 public:
  /// The adapter and the observer must outlive the member.
  MulticastMember(HostAdapter& adapter, Bytes mtu_bytes, NetworkObserver& observer);
  MulticastMember(const MulticastMember&) = delete;
  MulticastMember& operator=(const MulticastMember&) = delete;

  /// Prepares for a message that MulticastSenders has announced.
  void on_notice(FlowNotice& notice);

  void add_to(NetworkSnapshot& snapshot) const;

 private:
  struct Awaited {
    Message message;
    std::size_t datagrams;
    std::size_t arrived = 0;
    /// Grows only as datagrams arrive, because a run may stop long before the last one.
    std::vector<bool> has_datagram{};
  };

  void on_completion(const Completion& completion, Picoseconds now) override;

  Bytes mtu_bytes_;
  NetworkObserver& observer_;
  /// Each member has its own memory, because all members receive a message at the same address.
  CheckedMemory memory_;
  std::map<RequestId, Awaited> awaited_;  ///< by the number of the first datagram
  std::int64_t received_ = 0;
};

}  // namespace weft
