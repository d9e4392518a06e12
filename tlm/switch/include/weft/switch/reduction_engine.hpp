#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/link/link_config.hpp>
#include <weft/sim/timer.hpp>
#include <weft/switch/reduction_alu.hpp>
#include <weft/switch/reduction_combiner.hpp>
#include <weft/switch/switch_agent.hpp>
#include <weft/transport/requester.hpp>
#include <weft/transport/responder.hpp>
#include <weft/wire/payload.hpp>

namespace weft {

/// Describes one switch's part in an aggregation tree.
struct TreeNode {
  /// A link of the tree. An engine uses the tree's number as its own queue-pair number.
  struct Edge {
    PortId port = 0;
    HostId peer = kReductionEngine;
    QueuePairNumber peer_number = 0;
  };

  TreeId tree = kNoTree;
  Reduction reduction{};
  Priority priority = 0;
  ReliabilityConfig reliability{};  ///< go-back-N, since one link keeps its packets in order
  std::vector<Edge> children{};     ///< in the order of combination
  std::optional<Edge> parent{};
  std::function<void(PortId)> on_out_of_retries{};
};

struct ReductionCounters {
  std::int64_t packets_discarded = 0;
  std::int64_t retransmits = 0;
  std::int64_t timeouts = 0;
  std::int64_t operations = 0;  ///< the operations that finished here, at a tree's root

  Bytes peak_operand_bytes = 0;
  Picoseconds longest_skew_ps = 0;  ///< from a packet's first operand to its last
};

/// The switch agent that performs in-network reductions.
///
/// It combines the n-th packets of a tree's children, and sends the result to its parent. It also
/// copies the root's results down to each child. Every link of a tree is a reliable connection.
///
/// The engine never refuses a packet, so it cannot block a lane. The hosts prevent overflow
/// instead: a host sends at most the tree's accumulator memory ahead of the results that it has
/// received.
class ReductionEngine final : public SwitchAgent, public CombinerOwner {
 public:
  /// The configuration, the link, the pool and the owner must outlive the engine.
  ReductionEngine(const ReductionConfig& config, const LinkConfig& link, PayloadPool& payloads,
                  PortId ports, AgentOwner& owner);

  void open(const TreeNode& node);
  /// Closes a tree. Packets that arrive for it later are discarded.
  void close(TreeId tree);

  bool claims(const Packet& packet) const override {
    return packet.destination == kReductionEngine;
  }
  void receive(Packet packet, PortId port, Picoseconds now) override;
  void on_timer(PortId port, TreeId tree, Picoseconds now) override;
  /// Returns the lanes with a packet for a port. The trees that share the port send round robin.
  LaneMask waiting(PortId port) const override;
  HeadPacket head(PortId port, Lane lane) const override;
  Packet emit(PortId port, Lane lane, Picoseconds now) override;
  SenderSnapshot sender() const override { return {0, counters_.timeouts}; }
  void report(const BlockReport& report) const override;

  /// Lets something else, such as RTL, store and combine the operands, and so decide each result
  /// and its time. Call this before any tree opens. The combiner must give its results to this
  /// engine.
  void substitute(ReductionCombiner& combiner) { combiner_ = &combiner; }
  void on_result(ReductionCombiner::Result result) override;

  ReductionAlu& alu() { return alu_; }
  const ReductionAlu& alu() const { return alu_; }
  const ReductionCounters& counters() const { return counters_; }

 private:
  struct Tree;

  struct Connection {
    Tree* tree;
    TreeNode::Edge edge;
    std::optional<std::size_t> child;  ///< unset for the parent
    std::unique_ptr<Requester> requester;
    Responder responder;
    std::optional<Opcode> answer_owed{};
    Timer timer{};

    bool has_data() const { return requester->next() < (child ? tree->results : tree->reduced); }
    bool has_packet() const { return answer_owed || has_data(); }
  };

  /// The state of one packet of a tree. It is kept until every neighbour has acknowledged it.
  struct Accumulator {
    PacketHeaders shape;
    Picoseconds opened_ps = 0;
    Picoseconds reduced_ps = kNever;
    std::size_t operands = 0;  ///< for the statistics
    /// The header of each child's operand, if the packets have payload blocks. A result goes to the
    /// address that the child's operand named.
    std::vector<MessageHeader> headers{};
    std::vector<std::uint8_t> value{};
  };

  /// The state of one tree. `first`, `reduced` and `results` are packet indices, numbered as on the
  /// tree's connections.
  struct Tree {
    TreeNode node;
    Lane lane = 0;
    std::vector<Connection> connections{};  ///< the children, then any parent
    Fifo<Accumulator> accumulators{};
    std::int64_t first = 0;
    std::int64_t reduced = 0;
    std::int64_t results = 0;

    Bytes operand_bytes = 0;

    Accumulator& at(std::int64_t index) {
      return accumulators[static_cast<std::size_t>(index - first)];
    }
    std::int64_t end() const { return first + static_cast<std::int64_t>(accumulators.size()); }
  };

  struct PortTrees {
    std::vector<Connection*> connections;
    std::size_t turn = 0;
  };

  Connection* find(PortId port, TreeId tree) const;
  std::size_t next_turn(PortId port, Lane lane) const;
  void receive_data(Connection& from, Packet& packet, Picoseconds now);
  void add_operand(Tree& tree, std::size_t child, std::int64_t index, Packet& packet,
                   Picoseconds now);
  void publish_result(Tree& tree);
  Packet emit_data(Connection& to, Picoseconds now);
  void arm_timer(Connection& connection);
  static void free_acknowledged(Tree& tree);

  const LinkConfig& link_;
  PayloadPool& payloads_;
  AgentOwner& owner_;
  ReductionAlu alu_;
  AluCombiner own_combiner_{alu_, *this};
  ReductionCombiner* combiner_ = &own_combiner_;
  std::map<TreeId, Tree> trees_;
  std::vector<PortTrees> ports_;
  ReductionCounters counters_;
};

/// Reports the time that one of a switch's ALUs has spent making results.
void report_alu_time(const BlockReport& report, Picoseconds busy_ps);

}  // namespace weft
