#include "graph.hpp"

#include <algorithm>

#include "binary_tree.hpp"
#include "tuner.hpp"

namespace weft::nccl {
namespace {

/// Under the Simple protocol, a ring's chunk has two slices. The first slice takes at least this
/// much.
constexpr Bytes kMinRingSlice = kibibytes(32);

std::int64_t ring_steps_of(const Method& method, Collective collective, Rank ranks) {
  if (method.algorithm != Algorithm::kRing || collective == Collective::kBroadcast) return 0;
  return (ranks - 1) * (is_all_reduce(collective) ? 2 : 1);
}

}  // namespace

Graph::Graph(const Cluster& cluster, const Method& method, Collective collective,
             std::int64_t elements, Bytes element_bytes, std::optional<std::int64_t> only_channel)
    : cluster_(cluster),
      method_(method),
      collective_(collective),
      buffer_{0, elements},
      element_bytes_(element_bytes),
      ring_steps_(ring_steps_of(method, collective, cluster.ranks())),
      slices_(is_ring() && method.protocol == Protocol::kSimple ? 2 : 1),
      blocks_(is_ring()     ? cluster.ranks()
              : has_rails() ? cluster.rails()
                            : 1),
      loop_elements_(blocks_ * (method.chunk_bytes / element_bytes)),
      loops_(divide_up(divide_up(elements, method.channels), loop_elements_)),
      hops_(count_hops()) {
  const std::int64_t end = only_channel ? *only_channel + 1 : method.channels;
  for (std::int64_t channel = only_channel.value_or(0); channel < end; ++channel)
    method.algorithm == Algorithm::kRing ? add_ring(channel) : add_reductions(channel);
}

Route Graph::route_of(const Connection& connection) const {
  const Worker& receiver = workers_[connection.receivers.front()];
  return {connection.outlet, receiver.rank, static_cast<std::uint32_t>(receiver.channel)};
}

bool Graph::feeds_adapter(const Worker& worker) const {
  return std::any_of(worker.outputs.begin(), worker.outputs.end(), [this](Id output) {
    const Way way = connections_[output].way;
    return way == Way::kNetwork || way == Way::kAggregationTree;
  });
}

Span Graph::loop_of(const Worker& worker, std::int64_t loop) const {
  const std::int64_t left =
      buffer_.block(worker.channel, method_.channels).count - loop * loop_elements_;
  return {0, std::clamp<std::int64_t>(left, 0, loop_elements_)};
}

Graph::Step Graph::step(const Worker& worker, std::int64_t index) const {
  const std::int64_t steps_per_loop = steps() / loops_;
  const Span loop = loop_of(worker, index / steps_per_loop);
  if (!is_ring()) {
    return {(worker.block ? loop.block(*worker.block, blocks_) : loop).count * element_bytes_,
            !worker.inputs.empty(), !worker.outputs.empty()};
  }
  const std::int64_t turn = index % steps_per_loop / slices_;
  const std::int64_t chunk =
      loop.block((*worker.block + 2 * blocks_ - turn) % blocks_, blocks_).count;
  const std::int64_t first =
      std::min(chunk, std::max(divide_up(chunk, slices_), kMinRingSlice / element_bytes_));
  return {(index % slices_ == 0 ? first : chunk - first) * element_bytes_, turn > 0,
          turn < ring_steps_};
}

/// In each lap of a ring, a rank sends every block but one.
Bytes Graph::bytes_sent_by(const Worker& worker) const {
  const auto elements_in = [&](Span loop) {
    if (!is_ring()) return (worker.block ? loop.block(*worker.block, blocks_) : loop).count;
    std::int64_t elements = 0;
    for (Rank lap = 1; lap <= ring_steps_ / (blocks_ - 1); ++lap)
      elements += loop.count - loop.block((*worker.block + lap) % blocks_, blocks_).count;
    return elements;
  };
  return ((loops_ - 1) * elements_in(loop_of(worker, 0)) +
          elements_in(loop_of(worker, loops_ - 1))) *
         element_bytes_;
}

double Graph::mean_bytes_sent_by(const Worker& worker) const {
  return ratio(buffer_.count, method_.channels * (worker.block ? blocks_ : 1)) *
         static_cast<double>(std::max<std::int64_t>(1, ring_steps_) * element_bytes_);
}

Graph::Id Graph::add_worker(Rank rank, std::int64_t channel, std::optional<Rank> block) {
  workers_.push_back({rank, channel, block});
  return static_cast<Id>(workers_.size() - 1);
}

Graph::Node Graph::add_node(Rank rank, std::int64_t channel, std::optional<Rank> block,
                            bool is_root) {
  const Id up = add_worker(rank, channel, block);
  return {up, is_root ? up : add_worker(rank, channel, block)};
}

void Graph::add(Connection connection) {
  const auto id = static_cast<Id>(connections_.size());
  for (const Id sender : connection.senders) workers_[sender].outputs.push_back(id);
  for (const Id receiver : connection.receivers) workers_[receiver].inputs.push_back(id);
  connections_.push_back(std::move(connection));
}

void Graph::connect(Id sender, Id receiver) {
  const Rank from = workers_[sender].rank;
  const Rank to = workers_[receiver].rank;
  if (cluster_.are_in_one_server(from, to)) return add({Way::kNvlink, {sender}, {receiver}});
  add({Way::kNetwork, {sender}, {receiver}, cluster_.outlet_for(from, to)});
}

void Graph::adopt(Node parent, Node child) {
  connect(child.up, parent.up);
  connect(parent.down, child.down);
}

/// Adds one channel's ring. In each server the ring runs between the channel's head and the rank
/// after the head: forwards in even servers, and backwards in odd servers. So it enters a server on
/// the rail by which it left the previous server. PXN is needed only to close a ring through an odd
/// number of servers. A broadcast uses the same ring from rank 0, but does not close it.
void Graph::add_ring(std::int64_t channel) {
  std::vector<Rank> order;
  for (Rank server = 0; server < cluster_.servers(); ++server) {
    const std::vector<Rank>& ranks = cluster_.ranks_in(server);
    const auto width = static_cast<Rank>(ranks.size());
    const Rank head = cluster_.head_place(server, channel);
    for (Rank turn = 0; turn < width; ++turn)
      order.push_back(ranks[(head + (server % 2 == 0 ? 1 + turn : width - turn)) % width]);
  }
  std::rotate(order.begin(), std::find(order.begin(), order.end(), 0), order.end());
  const auto first = static_cast<Id>(workers_.size());
  for (Rank place = 0; place < cluster_.ranks(); ++place) {
    const Id worker =
        add_worker(order[place], channel, is_ring() ? std::optional(place) : std::nullopt);
    if (place > 0) connect(worker - 1, worker);
  }
  if (is_ring()) connect(static_cast<Id>(workers_.size() - 1), first);
}

/// Adds one channel of any algorithm but the ring. Each gathers a server's sum in the server's
/// heads, and then joins the heads of each rail.
void Graph::add_reductions(std::int64_t channel) {
  std::vector<std::vector<Node>> heads_by_rail(blocks_);
  for (Rank server = 0; server < cluster_.servers(); ++server) {
    const std::vector<Node> heads =
        has_rails() ? add_rail_heads(server, channel)
                    : std::vector{add_chain(server, channel, is_root(server, channel))};
    for (Rank rail = 0; rail < blocks_; ++rail) heads_by_rail[rail].push_back(heads[rail]);
  }
  for (Rank rail = 0; rail < blocks_; ++rail)
    join_servers(heads_by_rail[rail], channel, has_rails() ? rail : channel % cluster_.rails());
}

/// Adds a chain through a server's ranks, and returns its head.
Graph::Node Graph::add_chain(Rank server, std::int64_t channel, bool is_root) {
  const std::vector<Rank>& ranks = cluster_.ranks_in(server);
  const std::size_t first = cluster_.head_place(server, channel % cluster_.rails());
  const Node head = add_node(ranks[first], channel, std::nullopt, is_root);
  Node last = head;
  for (std::size_t turn = 1; turn < ranks.size(); ++turn) {
    const Node next = add_node(ranks[(first + turn) % ranks.size()], channel, std::nullopt);
    adopt(last, next);
    last = next;
  }
  return head;
}

/// Adds a server's heads. Each head gets its rail's part of the data from all of the server's GPUs.
std::vector<Graph::Node> Graph::add_rail_heads(Rank server, std::int64_t channel) {
  std::vector<Node> heads;
  heads.reserve(blocks_);
  for (Rank rail = 0; rail < blocks_; ++rail)
    heads.push_back(add_node(cluster_.head(server, rail), channel, rail, is_root(server, channel)));
  is_nvls(method_.algorithm) ? add_switch(server, heads) : add_stars(server, heads);
  return heads;
}

void Graph::add_stars(Rank server, const std::vector<Node>& heads) {
  for (const Node head : heads) {
    const Worker centre = workers_[head.up];
    for (const Rank rank : cluster_.ranks_in(server)) {
      if (rank != centre.rank) adopt(head, add_node(rank, centre.channel, centre.block));
    }
  }
}

void Graph::add_switch(Rank server, const std::vector<Node>& heads) {
  Connection reduction{Way::kNvlinkSwitch, {}, {}};
  Connection multicast = reduction;
  for (const Node head : heads) {
    reduction.receivers.push_back(head.up);
    multicast.senders.push_back(head.down);
  }
  for (const Rank rank : cluster_.ranks_in(server)) {
    const Node member = add_node(rank, workers_[heads.front().up].channel, std::nullopt);
    workers_[member.up].is_staging = workers_[member.down].is_staging = true;
    reduction.senders.push_back(member.up);
    multicast.receivers.push_back(member.down);
  }
  add(std::move(reduction));
  add(std::move(multicast));
}

/// Joins the heads of one rail, by an aggregation tree or a binary tree. `heads` is indexed by
/// server.
void Graph::join_servers(const std::vector<Node>& heads, std::int64_t channel, Rank rail) {
  for (Rank server = 0; server < cluster_.servers(); ++server) {
    const Node head = heads[server];
    if (needs_trees(method_.algorithm, cluster_)) {
      add({Way::kAggregationTree, {head.up}, {head.down}, workers_[head.up].rank, rail});
    } else if (const auto parent =
                   BinaryTree(cluster_.servers(), server, takes_second_tree(channel)).parent()) {
      adopt(heads[*parent], head);
    }
  }
}

bool Graph::is_root(Rank server, std::int64_t channel) const {
  return !needs_trees(method_.algorithm, cluster_) &&
         BinaryTree(cluster_.servers(), server, takes_second_tree(channel)).root() == server;
}

/// Half of the channels on each rail take the second binary tree.
bool Graph::takes_second_tree(std::int64_t channel) const {
  const Rank rails = has_rails() ? 1 : cluster_.rails();
  return (channel / rails + channel % rails) % 2 == 1;
}

bool Graph::has_rails() const {
  return is_nvls(method_.algorithm) || method_.algorithm == Algorithm::kCollnetDirect;
}

Graph::Hops Graph::count_hops() const {
  const Rank servers = cluster_.servers();
  if (method_.algorithm == Algorithm::kRing) {
    const std::int64_t laps = is_all_reduce(collective_) ? 2 : 1;
    return {laps * (cluster_.ranks() - servers), laps * (servers - 1)};
  }
  const Rank chain = cluster_.layout().widest - 1;
  return {is_nvls(method_.algorithm) ? 0 : 2 * (has_rails() ? std::min<Rank>(1, chain) : chain),
          needs_trees(method_.algorithm, cluster_) ? 1 : 2 * log2_of(servers)};
}

}  // namespace weft::nccl
