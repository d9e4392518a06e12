#pragma once

#include "idle_copy.hpp"
#include "tree_sender.hpp"

namespace weft {

/// Sends the traffic sources' streams. A stream that leaves a server counts as one flow. That flow
/// has the ends of the first strand between adapters, and the bytes of all such strands.
class StreamSender final : public StreamCarrier {
 public:
  /// All the arguments must outlive the sender.
  StreamSender(const NetworkContext& context, FlowEngine& engine, const MessageSender& messages,
               TreeSender& trees)
      : engine_(engine), messages_(messages), trees_(trees), idle_copy_(context) {}

  IdleTiming idle_timing(const Message& message) override;
  StreamId add(Stream stream) override;
  void send(StreamId stream, std::function<void()> on_sent,
            std::function<void()> on_landed) override;
  void rehearse(HostProgram& program) override { idle_copy_.run(program); }

 private:
  Message as_carried(const Message& message) const;

  FlowEngine& engine_;
  const MessageSender& messages_;
  TreeSender& trees_;
  IdleCopy idle_copy_;
  std::vector<std::shared_ptr<RoutedStream>> streams_;
};

}  // namespace weft
