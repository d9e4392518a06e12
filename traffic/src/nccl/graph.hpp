#pragma once

#include <optional>
#include <vector>

#include <weft/traffic/detail/phases.hpp>

#include "cluster.hpp"
#include "route.hpp"

namespace weft::nccl {

/// The flow of one call's data: workers on the GPUs, and the connections between them. Its size
/// follows the ranks and channels alone, since the steps of a worker are computed.
class Graph {
 public:
  using Id = std::uint32_t;

  /// Some of a channel's threads on one GPU. In each step they take a slice from every input, and
  /// give one to every output.
  struct Worker {
    Rank rank = 0;
    std::int64_t channel = 0;
    /// Its place in a ring, or the rail whose part of the data it has. Unset if it has all parts.
    std::optional<Rank> block{};
    std::vector<Id> inputs{};
    std::vector<Id> outputs{};
    /// It only moves data between the user's buffer and NVLS's.
    bool is_staging = false;
  };

  enum class Way : std::uint8_t {
    kNvlink,
    kNetwork,
    kNvlinkSwitch,  ///< it reduces, or multicasts, between all the senders and all the receivers
    kAggregationTree,
  };

  struct Connection {
    Way way = Way::kNvlink;
    std::vector<Id> senders;
    std::vector<Id> receivers;
    Rank outlet = 0;  ///< whose adapter sends
    Rank rail = 0;    ///< of an aggregation tree
  };

  struct Step {
    Bytes bytes = 0;
    bool receives = false;
    bool sends = false;
  };

  /// Of each kind, on the longest way that a byte goes.
  struct Hops {
    std::int64_t nvlink = 0;
    std::int64_t network = 0;
  };

  /// The cluster must outlive it. Channels do not touch, so one can be had alone.
  Graph(const Cluster& cluster, const Method& method, Collective collective, std::int64_t elements,
        Bytes element_bytes, std::optional<std::int64_t> only_channel = std::nullopt);

  const std::vector<Worker>& workers() const { return workers_; }
  const std::vector<Connection>& connections() const { return connections_; }
  const Hops& hops() const { return hops_; }
  bool is_ring() const { return ring_steps_ > 0; }
  /// Of a connection between servers.
  Route route_of(const Connection& connection) const;
  /// Its receiver starts on a slice while that is still coming.
  bool streams(const Connection& connection) const {
    return has_flags(method_.protocol) && connection.way == Way::kNvlink;
  }
  bool feeds_adapter(const Worker& worker) const;
  /// That share a channel, and so hide each other's fences.
  std::int64_t workers_abreast() const { return is_ring() ? 1 : 2; }

  /// Visits the receiver and leg of each NVLink copy in a step, and whether that copy is all of an
  /// output's way.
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

  /// Each takes a part of the buffer all the way. Only the last may be short.
  std::int64_t loops() const { return loops_; }
  /// In each loop of a ring: the turns in which a rank sends, and the slices of each.
  std::int64_t turns() const { return ring_steps_; }
  std::int64_t slices_a_turn() const { return slices_; }
  /// Every worker takes as many.
  std::int64_t steps() const { return loops_ * (is_ring() ? (ring_steps_ + 1) * slices_ : 1); }
  Step step(const Worker& worker, std::int64_t index) const;
  /// That each connection carries, and that may be in one at once.
  std::int64_t slices() const { return loops_ * (is_ring() ? ring_steps_ * slices_ : 1); }
  std::int64_t slices_in_flight() const { return kSlots / slices_; }
  /// All that a worker sends to each of its outputs, or that it takes in if it has none.
  Bytes bytes_sent_by(const Worker& worker) const;
  /// The same if elements could be split, so that it is never 0.
  double mean_bytes_sent_by(const Worker& worker) const;

 private:
  /// A rank's two workers in a reduction: towards the root, and back. A root has one for both.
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
  std::int64_t ring_steps_;  ///< in which a ring's rank sends; 0 for all else, and for a chain
  std::int64_t slices_;      ///< of a chunk
  Rank blocks_;              ///< the chunks of a loop
  std::int64_t loop_elements_;
  std::int64_t loops_;
  std::vector<Worker> workers_;
  std::vector<Connection> connections_;
  Hops hops_;
};

}  // namespace weft::nccl
