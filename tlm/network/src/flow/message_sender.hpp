#pragma once

#include <map>

#include <weft/base/fifo.hpp>

#include "flow_engine.hpp"

namespace weft {

/// Sends single messages at flow level. Each goes at its fair rate, after the earlier messages of
/// its queue pair. The latency of the path and the hosts is added after the sending, so that a
/// queue pair's messages follow each other without a gap.
class MessageSender {
 public:
  /// The engine must outlive the sender.
  explicit MessageSender(FlowEngine& engine) : engine_(engine) {}

  const Flow& post(const Message& message, FlowIdentity identity);
  void copy_in_server(const Message& message);

  /// The time from the sending of a message's last byte until the message is in the receiver's
  /// memory.
  Picoseconds latency_of(const Message& message, const ConnectionHeaders& headers) const;

  /// Calls `visit(message, identity)` for each message that waits for its queue pair, in each queue
  /// pair's order.
  template <class Visit>
  void for_each_waiting(Visit visit) const {
    for (const auto& [pair, posted] : waiting_) {
      for (std::size_t place = 0; place < posted.size(); ++place)
        visit(posted[place].flow->message, posted[place].identity);
    }
  }

 private:
  struct Posted {
    Flow* flow = nullptr;
    FlowIdentity identity = 0;
  };

  void send_first_of(Fifo<Message>& copies);
  void send(Posted posted);
  void on_end(Posted posted, Transfers::Outcome outcome, Bytes undelivered_bytes);
  Picoseconds answer_ps(const Message& message, const ConnectionHeaders& headers) const;

  FlowEngine& engine_;
  std::map<QueuePairKey, Fifo<Posted>> waiting_;  ///< for each shared queue pair that is sending
  /// The NVLink copies, by GPU and by whether they come from the NVLink switch.
  std::map<std::pair<HostId, bool>, Fifo<Message>> copies_;
};

}  // namespace weft
