#include "rehearsed_call.hpp"

#include <map>

#include <weft/base/server.hpp>

namespace weft {
namespace {

/// Runs all the ranks of a call on stand-in hosts, which record every message that is posted.
class RehearsalHosts final : public HostProgram, private HostRuntime {
 public:
  RehearsalHosts(CollectiveLibrary& library, const CollectiveRun::Setup& like, RehearsedCall& notes)
      : HostProgram(like.communicator.hosts.front()),
        gpus_per_server_(like.context.gpus_per_server),
        notes_(notes) {
    for (const HostId host : like.communicator.hosts) {
      ranks_[host] = static_cast<Rank>(hosts_.size());
      hosts_.push_back({host, this});
    }
    for (CollectiveHost& host : hosts_) memberships_.push_back({&host});
    run_ = library.start({like.context, like.communicator, memberships_, like.call, like.first_tree,
                          like.serial, like.salt, [] {}});
  }

  const std::vector<CollectiveMembership>& memberships() const { return memberships_; }

 private:
  void begin(HostRuntime& copy) override {
    copy_ = &copy;
    for (Rank rank = 0; rank < static_cast<Rank>(memberships_.size()); ++rank)
      run_->enter(rank, [this, start_ps = now()] { notes_.time_ps = now() - start_ps; });
  }
  void on_sent(HostRuntime& /*copy*/, const Message& message) override {
    if (const auto open = sending_.find(place_of(message));
        open != sending_.end() && --open->second == 0)
      sending_.erase(open);
    run_->on_sent(ranks_.at(message.source), message);
  }
  void on_received(HostRuntime& /*copy*/, const Message& message) override {
    run_->on_received(ranks_.at(message.destination), message);
  }

  void start(Message message) override {
    const std::size_t place = place_of(message);
    notes_.connections[place].bytes += message.bytes;
    ++notes_.connections[place].messages;
    if (message.source == host() && !goes_by_nvlink(message, gpus_per_server_)) ++sending_[place];
    notes_.widest_turn = std::max(notes_.widest_turn, sending_.size());
    copy_->start(std::move(message));
  }
  Picoseconds now() const override { return copy_->now(); }
  void at(Picoseconds time, std::function<void()> call) override {
    copy_->at(time, std::move(call));
  }
  void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) override {
    copy_->signal(host, word, latency_ps);
  }
  Picoseconds min_signal_latency_ps() const override { return copy_->min_signal_latency_ps(); }
  void meet(Picoseconds latency_ps, std::function<void()> call) override {
    copy_->meet(latency_ps, std::move(call));
  }

  /// The index of a message's connection in the notes. NVLink does not distinguish channels.
  std::size_t place_of(const Message& message) {
    const RehearsedCall::Traffic way{
        ranks_.at(message.source), ranks_.at(message.destination), message.leg,
        goes_by_nvlink(message, gpus_per_server_) ? 0 : message.channel};
    const auto [entry, is_new] = places_.try_emplace(
        {way.sender, way.receiver, way.leg, way.channel}, notes_.connections.size());
    if (is_new) notes_.connections.push_back(way);
    return entry->second;
  }

  HostId gpus_per_server_;
  RehearsedCall& notes_;
  HostRuntime* copy_ = nullptr;
  std::map<HostId, Rank> ranks_;
  std::vector<CollectiveHost> hosts_;
  std::vector<CollectiveMembership> memberships_;
  std::shared_ptr<CollectiveRun> run_;
  std::map<std::tuple<Rank, Rank, NvlinkLeg, std::uint32_t>, std::size_t> places_;
  std::map<std::size_t, std::int64_t> sending_;  ///< rank 0's unsent flows, by connection
};

}  // namespace

RehearsedCall::RehearsedCall(CollectiveLibrary& library, const CollectiveRun::Setup& setup) {
  RehearsalHosts hosts(library, setup, *this);
  setup.context.runtime->streams()->rehearse(hosts);
  for (const CollectiveMembership& membership : hosts.memberships())
    shares.push_back({membership.moved_bytes, membership.host->tally.sent_bytes,
                      membership.host->tally.wire_bytes});
}

Stream RehearsedCall::stream_among(const Communicator& communicator,
                                   const Message& prototype) const {
  const auto strands = [this, &communicator, &prototype](const StrandSink& visit) {
    for (const Traffic& each : connections) {
      Strand strand{prototype, each.bytes};
      strand.message.source = communicator.hosts[each.sender];
      strand.message.destination = communicator.hosts[each.receiver];
      strand.message.bytes = each.bytes / each.messages;
      strand.message.may_use_nvlink = strand.message.shares_queue_pair = true;
      strand.message.channel = each.channel;
      strand.message.leg = each.leg;
      visit(strand);
    }
  };
  const auto turns = static_cast<std::int64_t>(widest_turn);
  return {strands, time_ps, 0, turns == 0 ? Bytes{0} : shares.front().sent_bytes / turns};
}

}  // namespace weft
