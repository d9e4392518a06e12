#include "server_call.hpp"

#include <map>

namespace weft {
namespace {

/// All of a call's ranks, on hosts of its own that note what they post.
class Understudy final : public HostProgram, private HostRuntime {
 public:
  Understudy(CollectiveLibrary& library, const CollectiveRun::Setup& like, ServerCall& notes)
      : HostProgram(like.communicator.hosts.front()), notes_(notes) {
    for (const HostId host : like.communicator.hosts) {
      ranks_[host] = static_cast<Rank>(hosts_.size());
      hosts_.push_back({host, this});
    }
    for (CollectiveHost& host : hosts_) seats_.push_back({&host});
    run_ = library.start({like.context, like.communicator, seats_, like.call, like.first_tree,
                          like.serial, like.salt, [] {}});
  }

  const std::vector<CollectiveSeat>& seats() const { return seats_; }

 private:
  void begin(HostRuntime& server) override {
    server_ = &server;
    for (Rank rank = 0; rank < static_cast<Rank>(seats_.size()); ++rank)
      run_->enter(rank, [this] { notes_.time_ps = now(); });
  }
  void on_sent(HostRuntime& /*server*/, const Message& message) override {
    run_->on_sent(ranks_.at(message.source), message);
  }
  void on_received(HostRuntime& /*server*/, const Message& message) override {
    run_->on_received(ranks_.at(message.destination), message);
  }

  void start(Message message) override {
    const ServerCall::Copies way{ranks_.at(message.source), ranks_.at(message.destination),
                                 message.leg};
    const auto [place, is_new] =
        places_.try_emplace({way.sender, way.receiver, way.leg}, notes_.copies.size());
    if (is_new) notes_.copies.push_back(way);
    notes_.copies[place->second].bytes += message.bytes;
    ++notes_.copies[place->second].messages;
    server_->start(std::move(message));
  }
  Picoseconds now() const override { return server_->now(); }
  void at(Picoseconds time, std::function<void()> call) override {
    server_->at(time, std::move(call));
  }
  void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) override {
    server_->signal(host, word, latency_ps);
  }
  Picoseconds min_signal_latency_ps() const override { return server_->min_signal_latency_ps(); }
  void meet(Picoseconds latency_ps, std::function<void()> call) override {
    server_->meet(latency_ps, std::move(call));
  }

  ServerCall& notes_;
  HostRuntime* server_ = nullptr;
  std::map<HostId, Rank> ranks_;
  std::vector<CollectiveHost> hosts_;
  std::vector<CollectiveSeat> seats_;
  std::shared_ptr<CollectiveRun> run_;
  std::map<std::tuple<Rank, Rank, NvlinkLeg>, std::size_t> places_;  ///< among the copies
};

}  // namespace

ServerCall::ServerCall(CollectiveLibrary& library, const CollectiveRun::Setup& setup) {
  Understudy understudy(library, setup, *this);
  setup.context.runtime->streams()->rehearse(understudy);
  for (const CollectiveSeat& seat : understudy.seats()) moved_bytes.push_back(seat.moved_bytes);
}

Stream ServerCall::stream_among(const Communicator& communicator, const Message& prototype) const {
  const auto strands = [this, &communicator, &prototype](const StrandSink& visit) {
    for (const Copies& each : copies) {
      Strand strand{prototype, each.bytes};
      strand.message.source = communicator.hosts[each.sender];
      strand.message.destination = communicator.hosts[each.receiver];
      strand.message.bytes = each.bytes / each.messages;
      strand.message.may_use_nvlink = true;
      strand.message.leg = each.leg;
      visit(strand);
    }
  };
  return {strands, time_ps};
}

}  // namespace weft
