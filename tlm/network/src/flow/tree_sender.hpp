#pragma once

#include <weft/base/fifo.hpp>
#include <weft/network/tree_broker.hpp>
#include <weft/switch/reduction_alu.hpp>

#include "flow_engine.hpp"

namespace weft {

/// The aggregation trees at flow level. An operation is sent as one stream once every member has
/// posted its operand. Each tree takes its operations in order.
class TreeSender final : private TreeBroker::Builder {
 public:
  /// The context and the engine must outlive the sender.
  TreeSender(const NetworkContext& context, FlowEngine& engine)
      : engine_(engine), broker_(context, *this) {}

  TreeBroker& broker() { return broker_; }
  const TreeBroker& broker() const { return broker_; }
  /// Reports a tree that has lost a link. Its flows are abandoned when the broker closes the tree.
  void note_cut_off(TreeId id) { broker_.note_broken(id, "a link of its tree ran out of retries"); }

  const Flow& post(const Message& operand);
  /// The time from the sending of an operation's last byte until the furthest member has the
  /// result.
  Picoseconds latency_of(const Message& operand) const;

 private:
  using Operands = std::vector<Flow*>;

  struct Queue {
    Fifo<Operands> operations{};  ///< those that have not been completely sent
    std::unordered_map<HostId, std::int64_t> posted{};
    std::int64_t sent = 0;
    bool is_sending = false;
  };

  void open(TreeId id, const AggregationTree& shape, const TreeRequest& request,
            const TreeGrant& grant) override;
  void close(TreeId id, const AggregationTree& shape) override;

  void send_next(TreeId id);
  void on_sent(TreeId id, Bytes undelivered_bytes);
  Picoseconds round_trip_ps(const AggregationTree& shape, const Message& operand) const;

  FlowEngine& engine_;
  TreeBroker broker_;
  std::map<TreeId, Queue> queues_;
  std::map<NodeId, ReductionAlu> alus_;
};

}  // namespace weft
