#include <utility>

#include <weft/traffic/collective_library.hpp>

namespace weft {

CollectiveRun::CollectiveRun(Setup setup)
    : setup_(std::move(setup)), entries_(setup_.memberships.size()) {}

void CollectiveRun::enter(Rank rank, std::function<void()> done) {
  entries_[rank] = {true, std::move(done)};
  begin(rank);
}

std::vector<Rank> CollectiveRun::take_over(CollectiveRun& broken) {
  broken.abandon();
  has_unseen_ranks_ = broken.ranks_finished_ > 0;
  entries_ = std::move(broken.entries_);
  std::vector<Rank> entered;
  for (Rank rank = 0; rank < setup_.communicator.ranks(); ++rank) {
    if (has_entered(rank)) entered.push_back(rank);
  }
  return entered;
}

Message CollectiveRun::message_between(Rank sender, Rank receiver, std::uint64_t own_tag) const {
  Message message = context().prototype;
  message.source = host_of(sender).id;
  message.destination = host_of(receiver).id;
  message.may_use_nvlink = message.shares_queue_pair = true;
  message.tag = std::uint64_t{setup_.serial} << kOwnTagBits | own_tag;
  return message;
}

void CollectiveRun::finish(Rank rank) {
  if (is_awaited(rank)) {
    HostRuntime& runtime = *host_of(rank).runtime;
    runtime.at(runtime.now(), std::exchange(entries_[rank].done, nullptr));
  }
  if (++ranks_finished_ == setup_.communicator.ranks()) setup_.on_over();
}

}  // namespace weft
