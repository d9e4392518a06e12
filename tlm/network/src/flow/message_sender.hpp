#pragma once

#include <map>

#include <weft/base/fifo.hpp>

#include "flow_engine.hpp"

namespace weft {

/// Sends lone messages: each at its fair rate, after those before it on its queue pair. Its path's
/// latency and its hosts' come after that, so that a queue pair's messages follow without a gap.
class MessageSender {
 public:
  /// The engine must outlive it.
  explicit MessageSender(FlowEngine& engine) : engine_(engine) {}

  const Flow& post(const Message& message, FlowIdentity identity);
  void copy_in_server(const Message& message);

  /// From the sending of a message's last byte until it has landed.
  Picoseconds latency_of(const Message& message, const ConnectionHeaders& headers) const;

  /// Calls `visit(message, identity)` for each that waits for its queue pair, in their order there.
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
  std::map<std::pair<HostId, bool>, Fifo<Message>> copies_;  ///< by GPU, and whether they come in
};

}  // namespace weft
