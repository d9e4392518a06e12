#include "folded_run.hpp"

namespace weft {

void FoldedRun::begin(Rank rank) {
  if (has_landed_) return finish(rank);
  if (fold_->is_eager ? rank != 0 : ++entered_ < ranks()) return;
  if (fold_->launch_ps == 0) return send();
  at(rank, host_of(rank).runtime->now() + fold_->launch_ps, [this] { send(); });
}

void FoldedRun::send() {
  const auto run = std::static_pointer_cast<FoldedRun>(shared_from_this());
  context().runtime->streams()->send(
      fold_->stream, [run] { run->on_stream_sent(); }, [run] { run->on_stream_landed(); });
}

void FoldedRun::on_stream_sent() {
  if (is_abandoned()) return;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    const Fold::Share& share = fold_->shares[rank];
    setup().memberships[rank].moved_bytes += share.moved_bytes;
    host_of(rank).tally.sent_bytes += share.sent_bytes;
    host_of(rank).tally.wire_bytes += share.wire_bytes;
  }
  if (fold_->on_sent) fold_->on_sent();
  if (is_send()) finish(0);
}

void FoldedRun::on_stream_landed() {
  if (is_abandoned()) return;
  has_landed_ = true;
  for (Rank rank = is_send() ? 1 : 0; rank < ranks(); ++rank) {
    if (has_entered(rank)) finish(rank);
  }
}

}  // namespace weft
