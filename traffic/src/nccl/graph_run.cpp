#include "graph_run.hpp"

#include <algorithm>

#include "tuner.hpp"

namespace weft::nccl {

bool GraphRun::Quorum::add(std::int64_t slice, std::size_t parties) {
  std::uint16_t& count = counts[slice % kSlots];
  if (++count < parties) return false;
  count = 0;
  return true;
}

GraphRun::GraphRun(Setup setup, const Terms& terms, const Group& group, const Method& method)
    : KernelRun(std::move(setup), terms, group, method.channels),
      method_(method),
      graph_(cluster(), method, this->setup().call.collective,
             this->setup().call.elements(context().reduction.format.bytes, cluster().ranks()),
             context().reduction.format.bytes),
      workers_(graph_.workers().size()),
      connections_(graph_.connections().size()),
      ranks_(cluster().ranks()) {
  for (Id id = 0; id < workers_.size(); ++id) ranks_[worker(id).rank].workers.push_back(id);
  for (Id id = 0; id < connections_.size(); ++id) {
    if (connection(id).way == Way::kAggregationTree)
      ranks_[connection(id).outlet].tree.connections.push_back(id);
  }
}

bool GraphRun::uses_trees() const { return needs_trees(method_.algorithm, cluster()); }

std::int64_t GraphRun::prepare(Rank rank) {
  for (const Id id : ranks_[rank].workers) {
    for (const Id input : worker(id).inputs) {
      if (connection(input).way != Way::kNetwork) continue;
      for (auto slots = std::min(graph_.slices_in_flight(), graph_.slices()); slots > 0; --slots)
        post_clearance(route_of(input), input);
    }
  }
  Gpu& gpu = gpu_of(rank);
  gpu.spend(protocol().nvlink_hop, graph_.hops().nvlink);
  gpu.spend(protocol().network_hop, graph_.hops().network);
  if (!is_nvls(method_.algorithm)) return 0;
  gpu.spend(terms().nvls_barrier, 2);
  return cluster().layout().widest - 1;
}

void GraphRun::on_launched(Rank rank) {
  for (const Id id : ranks_[rank].workers) advance(id);
}

// A worker's steps.

/// Ends the worker's step if possible, and then starts its next step if possible.
void GraphRun::advance(Id id) {
  WorkerState& state = workers_[id];
  if (state.is_in_step) {
    const std::vector<Id>& inputs = worker(id).inputs;
    const auto is_whole = [&](Id input) { return connections_[input].arrived > state.received; };
    if (state.awaited > 0 ||
        (state.step.receives && !std::all_of(inputs.begin(), inputs.end(), is_whole)))
      return;
    end_step(id);
  }
  if (state.is_in_step || state.steps_done == graph_.steps() || !is_launched(worker(id).rank))
    return;
  if (const Graph::Step step = graph_.step(worker(id), state.steps_done); can_start(id, step))
    start_step(id, step);
}

bool GraphRun::can_start(Id id, const Graph::Step& step) const {
  const WorkerState& state = workers_[id];
  const auto has_data = [&](Id input) {
    return (streams(input) ? connections_[input].begun : connections_[input].arrived) >
           state.received;
  };
  const auto has_slot = [&](Id output) {
    return state.sent - connections_[output].freed < graph_.slices_in_flight();
  };
  const Graph::Worker& own = worker(id);
  return (!step.receives || std::all_of(own.inputs.begin(), own.inputs.end(), has_data)) &&
         (!step.sends || std::all_of(own.outputs.begin(), own.outputs.end(), has_slot));
}

void GraphRun::start_step(Id id, const Graph::Step& step) {
  const Graph::Worker& own = worker(id);
  WorkerState& state = workers_[id];
  state.is_in_step = true;
  state.step = step;
  state.awaited = 1;
  Pass pass{own.rank,
            own.channel,
            method_.protocol,
            own.is_staging ? 0 : step.bytes,
            0,
            graph_.feeds_adapter(own),
            graph_.concurrent_workers()};
  for (std::size_t index = 0; step.sends && index < own.outputs.size(); ++index) {
    ++pass.copies;
    if (connection(own.outputs[index]).way != Way::kNetwork) continue;
    ranks_[own.rank].unsent_pieces += messages_per_slice();
    count_unsent_flows(messages_per_slice());
  }
  const PassTimes times = schedule_pass(pass);
  if (times.start_ps == now(own.rank)) {
    start_copies(id);
  } else {
    at(own.rank, times.start_ps, [this, id] { start_copies(id); });
  }
  at(own.rank, times.end_ps, [this, id] { on_copied(id); });
}

void GraphRun::start_copies(Id id) {
  const Graph::Worker& own = worker(id);
  WorkerState& state = workers_[id];
  graph_.for_each_copy(own, state.step.sends, [&](Rank receiver, NvlinkLeg leg, bool /*is_all*/) {
    if (state.step.bytes == 0) return;
    ++state.awaited;
    copy(own.rank, receiver, with_flags(state.step.bytes, method_.protocol), id, leg);
  });
  if (!state.step.sends) return;
  for (const Id output : own.outputs) {
    count_moved(own.rank, state.step.bytes);
    if (!streams(output)) continue;
    at(own.rank,
       now(own.rank) + cluster().hardware.nvlink_latency_ps + protocol().nvlink_hop.time_ps,
       [this, output] {
         ++connections_[output].begun;
         advance(connection(output).receivers.front());
       });
  }
}

void GraphRun::on_copied(Subject subject) {
  --workers_[subject].awaited;
  advance(static_cast<Id>(subject));
}

/// The worker's own counts are updated first, because a neighbour that it wakes may read them.
void GraphRun::end_step(Id id) {
  const Graph::Worker& own = worker(id);
  WorkerState& state = workers_[id];
  const WorkerState before = state;
  state.is_in_step = false;
  state.received += before.step.receives ? 1 : 0;
  state.sent += before.step.sends ? 1 : 0;
  const bool is_last = ++state.steps_done == graph_.steps();
  if (before.step.sends) {
    for (const Id output : own.outputs) hand_over(output, before.sent, before.step.bytes);
  }
  if (before.step.receives) {
    for (const Id input : own.inputs) free_slot(input, before.received);
  }
  if (!is_last) return;
  ++ranks_[own.rank].workers_done;
  conclude_if_done(own.rank);
}

void GraphRun::conclude_if_done(Rank rank) {
  const RankState& state = ranks_[rank];
  if (state.workers_done == state.workers.size() && state.unsent_pieces == 0) conclude(rank);
}

// Connections.

void GraphRun::free_slot(Id id, std::int64_t slice) {
  const Graph::Connection& own = connection(id);
  if (own.way == Way::kNetwork) {
    if (slice + graph_.slices_in_flight() < graph_.slices()) post_clearance(route_of(id), id);
  } else if (connections_[id].taking.add(slice, own.receivers.size())) {
    ++connections_[id].freed;
    for (const Id sender : own.senders) advance(sender);
  }
}

void GraphRun::hand_over(Id id, std::int64_t slice, Bytes bytes) {
  const Graph::Connection& own = connection(id);
  if (own.way == Way::kNvlink) return arrive_after(id, protocol().nvlink_hop.time_ps);
  if (own.way == Way::kNvlinkSwitch) {
    if (connections_[id].giving.add(slice, own.senders.size()))
      arrive_after(id, terms().nvls_barrier.time_ps);
    return;
  }
  connections_[id].unposted.push(bytes);
  own.way == Way::kNetwork ? post_cleared(id) : post_operands(own.outlet);
}

void GraphRun::arrive_after(Id id, Picoseconds latency_ps) {
  const Rank rank = worker(connection(id).receivers.front()).rank;
  at(rank, now(rank) + latency_ps, [this, id] {
    ++connections_[id].arrived;
    for (const Id receiver : connection(id).receivers) advance(receiver);
  });
}

void GraphRun::on_cleared(Subject subject) {
  ++connections_[subject].clearances;
  post_cleared(static_cast<Id>(subject));
}

void GraphRun::post_cleared(Id id) {
  ConnectionState& state = connections_[id];
  for (; state.clearances > 0 && !state.unposted.empty(); --state.clearances)
    post_slice(route_of(id), state.unposted.pop(), method_.protocol, id);
}

/// A tree that cannot stream takes a slice in several operations.
void GraphRun::post_operands(Rank rank) {
  const TreeGrant& grant = context().grant;
  TreeTurns& tree = ranks_[rank].tree;
  while (static_cast<std::int64_t>(tree.outstanding.size()) < grant.operations) {
    const Id id = tree.connections[tree.next];
    Fifo<Bytes>& unposted = connections_[id].unposted;
    if (unposted.empty()) return;
    const Bytes left = unposted.front() - tree.posted_bytes;
    const Bytes bytes = grant.streams ? left : std::min(left, grant.low_latency_bytes);
    count_unsent_flows(1);
    post_operand(rank, connection(id).rail, bytes, id);
    tree.outstanding.push(left - bytes);
    tree.posted_bytes += bytes;
    if (bytes < left) continue;
    unposted.pop();
    tree.posted_bytes = 0;
    tree.next = (tree.next + 1) % tree.connections.size();
  }
}

void GraphRun::on_piece_sent(Subject subject, std::int64_t queue_pair) {
  const Graph::Connection& own = connection(static_cast<Id>(subject));
  if (own.way != Way::kNetwork) return;  // an operand keeps its slot until its result has been used
  ConnectionState& state = connections_[subject];
  state.freed += state.sent.add(queue_pair, messages_per_slice()) ? 1 : 0;
  const Rank rank = worker(own.senders.front()).rank;
  --ranks_[rank].unsent_pieces;
  conclude_if_done(rank);
  advance(own.senders.front());
}

void GraphRun::on_piece_landed(Subject subject, std::int64_t queue_pair) {
  const auto id = static_cast<Id>(subject);
  const Graph::Connection& own = connection(id);
  const bool is_result = own.way == Way::kAggregationTree;
  if (is_result ? ranks_[own.outlet].tree.outstanding.pop() == 0
                : connections_[id].landed.add(queue_pair, messages_per_slice()))
    arrive_after(id, protocol().network_hop.time_ps);
  if (is_result) post_operands(own.outlet);
}

}  // namespace weft::nccl
