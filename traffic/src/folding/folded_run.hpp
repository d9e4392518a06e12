#pragma once

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// One call of one communicator, ready to be sent as a stream any number of times.
struct Fold {
  /// What one rank sends in the call.
  struct Share {
    Bytes moved_bytes = 0;
    Bytes sent_bytes = 0;
    Bytes wire_bytes = 0;
  };

  StreamCarrier::StreamId stream = 0;
  Picoseconds launch_ps = 0;
  bool is_eager = false;
  bool uses_trees = false;
  std::vector<Share> shares{};  ///< by rank
  std::function<void()> on_sent{};
};

/// Runs a folded call. It sends the stream once the ranks have entered. All ranks finish when the
/// stream has arrived, except that the sender of a send finishes when the stream has been sent.
class FoldedRun final : public CollectiveRun {
 public:
  FoldedRun(Setup setup, std::shared_ptr<const Fold> fold)
      : CollectiveRun(std::move(setup)), fold_(std::move(fold)) {}

  void begin(Rank rank) override;
  bool uses_trees() const override { return fold_->uses_trees; }

  // A folded run has no messages of its own.
  void on_sent(Rank /*sender*/, const Message& /*message*/) override {}
  void on_received(Rank /*receiver*/, const Message& /*message*/) override {}

 private:
  Rank ranks() const { return setup().communicator.ranks(); }
  bool is_send() const { return setup().call.collective == Collective::kSend; }
  void send();
  void on_stream_sent();
  void on_stream_landed();

  std::shared_ptr<const Fold> fold_;
  Rank entered_ = 0;
  bool has_landed_ = false;
};

}  // namespace weft
