#pragma once

#include <optional>
#include <vector>

#include <weft/traffic/detail/phases.hpp>

#include "cluster.hpp"
#include "route.hpp"

namespace weft::nccl {

/// The data flow of one NCCL call: workers on the GPUs, and the connections between them. A
/// worker's steps are computed and not stored, so the size of a graph depends only on the ranks and
/// the channels.
class Graph {
 public:
  using Id = std::uint32_t;

  /// Some of a channel's threads on one GPU. In each step, a worker takes a slice from every input
  /// and gives a slice to every output.
  struct Worker {
    Rank rank = 0;
    std::int64_t channel = 0;
    /// The worker's place in a ring, or the rail whose part of the data it handles. Unset if it
    /// handles all parts.
    std::optional<Rank> block{};
    std::vector<Id> inputs{};
    std::vector<Id> outputs{};
    /// True if the worker only moves data between the user's buffer and NVLS's buffer.
    bool is_staging = false;
  };

  /// What carries a connection's data.
  enum class Way : std::uint8_t {
    kNvlink,
    kNetwork,
    /// The NVLink switch reduces or multicasts, between all the senders and all the receivers.
    kNvlinkSwitch,
    kAggregationTree,
  };

  struct Connection {
    Way way = Way::kNvlink;
    std::vector<Id> senders;
    std::vector<Id> receivers;
    Rank outlet = 0;  ///< the rank whose adapter sends
    Rank rail = 0;    ///< for an aggregation tree, its rail
  };

  struct Step {
    Bytes bytes = 0;
    bool receives = false;
    bool sends = false;
  };

  /// The number of hops of each kind on the longest path that a byte takes.
  struct Hops {
    std::int64_t nvlink = 0;
    std::int64_t network = 0;
  };

  /// The cluster must outlive the graph. Channels are independent, so `only_channel` can build the
  /// graph of one channel alone.
  Graph(const Cluster& cluster, const Method& method, Collective collective, std::int64_t elements,
        Bytes element_bytes, std::optional<std::int64_t> only_channel = std::nullopt);

  const std::vector<Worker>& workers() const { return workers_; }
  const std::vector<Connection>& connections() const { return connections_; }
  const Hops& hops() const { return hops_; }
  bool is_ring() const { return ring_steps_ > 0; }
  /// The route of a connection between servers.
  Route route_of(const Connection& connection) const;
  /// True if the connection's receiver starts on a slice while the slice is still arriving.
  bool streams(const Connection& connection) const {
    return has_flags(method_.protocol) && connection.way == Way::kNvlink;
  }
  bool feeds_adapter(const Worker& worker) const;
  /// How many workers share a channel, and so hide each other's fences.
  std::int64_t concurrent_workers() const { return is_ring() ? 1 : 2; }

  /// Calls `visit(receiver, leg, is_all)` for each NVLink copy in a worker's step. `is_all` is true
  /// if the copy is the whole path of an output.
  template <class Visit>
  void for_each_copy(const Worker& worker, bool sends, Visit visit) const {
    for (const Id input : worker.inputs) {
      if (connections_[input].way == Way::kNvlinkSwitch)
        visit(worker.rank, NvlinkLeg::kFromSwitch, false);
    }
    if (!sends) return;
    for (const Id id : worker.outputs) {
      const Connection& output = connections_[id];
      if (output.way == Way::kNvlinkSwitch) visit(worker.rank, NvlinkLeg::kToSwitch, true);
      if (output.way == Way::kNetwork && output.outlet != worker.rank)
        visit(output.outlet, NvlinkLeg::kGpuToGpu, false);
      if (output.way == Way::kNvlink)
        visit(workers_[output.receivers.front()].rank, NvlinkLeg::kGpuToGpu, true);
    }
  }

  /// The number of loops. Each loop takes one part of the buffer through the whole algorithm. Only
  /// the last loop may be short.
  std::int64_t loops() const { return loops_; }
  /// In each loop of a ring, a rank sends in `turns` turns, and each turn has `slices_per_turn`
  /// slices.
  std::int64_t turns() const { return ring_steps_; }
  std::int64_t slices_per_turn() const { return slices_; }
  /// The number of steps, which is the same for every worker.
  std::int64_t steps() const { return loops_ * (is_ring() ? (ring_steps_ + 1) * slices_ : 1); }
  Step step(const Worker& worker, std::int64_t index) const;
  /// The number of slices that each connection carries, and the number that it may hold at once.
  std::int64_t slices() const { return loops_ * (is_ring() ? ring_steps_ * slices_ : 1); }
  std::int64_t slices_in_flight() const { return kSlots / slices_; }
  /// The total that a worker sends to each of its outputs. For a worker with no outputs, it is the
  /// total that it receives.
  Bytes bytes_sent_by(const Worker& worker) const;
  /// The same total if elements could be split. So it is never 0.
  double mean_bytes_sent_by(const Worker& worker) const;

 private:
  /// A rank's two workers in a reduction: one towards the root, and one away from it. The root has
  /// a single worker for both.
  struct Node {
    Id up;
    Id down;
  };

  Span loop_of(const Worker& worker, std::int64_t loop) const;
  Id add_worker(Rank rank, std::int64_t channel, std::optional<Rank> block);
  Node add_node(Rank rank, std::int64_t channel, std::optional<Rank> block, bool is_root = false);
  void add(Connection connection);
  void connect(Id sender, Id receiver);
  void adopt(Node parent, Node child);
  void add_ring(std::int64_t channel);
  void add_reductions(std::int64_t channel);
  Node add_chain(Rank server, std::int64_t channel, bool is_root);
  std::vector<Node> add_rail_heads(Rank server, std::int64_t channel);
  void add_stars(Rank server, const std::vector<Node>& heads);
  void add_switch(Rank server, const std::vector<Node>& heads);
  void join_servers(const std::vector<Node>& heads, std::int64_t channel, Rank rail);
  bool is_root(Rank server, std::int64_t channel) const;
  bool takes_second_tree(std::int64_t channel) const;
  bool has_rails() const;
  Hops count_hops() const;

  const Cluster& cluster_;
  Method method_;
  Collective collective_;
  Span buffer_;
  Bytes element_bytes_;
  /// The steps in which a rank of a ring sends. It is 0 for other algorithms, and for a broadcast's
  /// chain.
  std::int64_t ring_steps_;
  std::int64_t slices_;  ///< per chunk
  Rank blocks_;          ///< the number of chunks in a loop
  std::int64_t loop_elements_;
  std::int64_t loops_;
  std::vector<Worker> workers_;
  std::vector<Connection> connections_;
  Hops hops_;
};

}  // namespace weft::nccl
