// Engines joined into random trees, with no kernel: packets move in a random order, and some are
// lost.

#include <cstring>
#include <deque>
#include <numeric>

#include <weft/base/random.hpp>
#include <weft/switch/reduction_engine.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr TreeId kTree = 1;
constexpr PortId kPorts = 4;
constexpr PortId kUp = kPorts - 1;
constexpr std::size_t kElements = 8;
constexpr std::int64_t kPackets = 12;

using Values = std::array<float, kElements>;

/// A node of the tree: an engine, or a host if it has no children.
struct Node final : AgentOwner {
  void on_agent_packet(PortId /*port*/) override {}
  void set_agent_timer(Picoseconds time, PortId port, TreeId /*tree*/) override {
    wakes.emplace(time, port);
  }

  Node* parent = nullptr;
  PortId place = 0;
  std::vector<Node*> children;
  std::unique_ptr<ReductionEngine> engine;
  std::multimap<Picoseconds, PortId> wakes;
  std::vector<Values> operands;
  std::vector<Values> results;
};

class RandomTree {
 public:
  explicit RandomTree(std::uint64_t seed) : random_(seed, "tree") {
    grow(nodes_.emplace_back(), 3);
  }

  /// The expected sum, computed in single precision and in the order of the children.
  static Values expected(const Node& node, std::int64_t packet) {
    if (node.children.empty()) return node.operands[packet];
    Values sum = expected(*node.children.front(), packet);
    for (std::size_t child = 1; child < node.children.size(); ++child) {
      const Values term = expected(*node.children[child], packet);
      for (std::size_t i = 0; i < kElements; ++i) sum[i] += term[i];
    }
    return sum;
  }

  void run() {
    for (now_ps_ = 0; now_ps_ < 40'000; ++now_ps_) {
      Node& node = nodes_[random_.below(nodes_.size())];
      node.engine ? step_engine(node) : send_operand(node);
    }
  }

  const std::deque<Node>& nodes() const { return nodes_; }
  std::int64_t payloads_left() const { return payloads_.size(); }

 private:
  void grow(Node& node, int levels) {
    if (levels == 0 || (node.parent != nullptr && random_.chance(0.3))) {
      node.operands.resize(kPackets);
      for (Values& values : node.operands) {
        for (float& value : values)
          value = std::ldexp(static_cast<float>(random_.fraction() - 0.5),
                             static_cast<int>(random_.below(20)));
      }
      return;
    }
    TreeNode part{kTree, {kFloat32, Operator::kSum}, 0, {3, 500, 1000}};
    for (PortId port = 0, children = static_cast<PortId>(1 + random_.below(kUp)); port < children;
         ++port) {
      Node& child = *node.children.emplace_back(&nodes_.emplace_back());
      child.parent = &node;
      child.place = port;
      grow(child, levels - 1);
      part.children.push_back({port, kReductionEngine, kTree});
    }
    if (node.parent != nullptr) part.parent = {kUp, kReductionEngine, kTree};
    node.engine = std::make_unique<ReductionEngine>(config_, link_, payloads_, kPorts, node);
    node.engine->open(part);
  }

  /// A host sends a random one of its packets each time, so most are duplicates or out of order.
  void send_operand(Node& host) {
    const auto index = static_cast<std::int64_t>(random_.below(kPackets));
    Packet packet =
        link_.framing.packet_of(Operation::kWrite, ServiceType::kReliable, sizeof(Values), 0);
    packet.sequence = wrap_sequence(index);
    packet.queue_pair = kTree;
    packet.payload = payloads_.make();
    packet.payload.edit().bytes.resize(sizeof(Values));
    std::memcpy(packet.payload.edit().bytes.data(), host.operands[index].data(), sizeof(Values));
    host.parent->engine->receive(packet, host.place, now_ps_);
  }

  void step_engine(Node& node) {
    while (!node.wakes.empty() && node.wakes.begin()->first <= now_ps_)
      node.engine->on_timer(node.wakes.extract(node.wakes.begin()).mapped(), kTree, now_ps_);
    const auto port = static_cast<PortId>(random_.below(kPorts));
    if (node.engine->waiting(port) == 0) return;
    const Packet packet = node.engine->emit(port, 0, now_ps_);
    Node& peer = port == kUp ? *node.parent : *node.children[port];
    if (random_.chance(0.1)) return;
    if (peer.engine) return peer.engine->receive(packet, port == kUp ? node.place : kUp, now_ps_);
    if (!carries_data(packet.opcode)) return;
    if (packet.sequence == peer.results.size())
      std::memcpy(peer.results.emplace_back().data(), packet.payload->bytes.data(), sizeof(Values));
    Packet ack = link_.framing.bare_packet(Opcode::kAck);
    ack.queue_pair = kTree;
    ack.sequence = wrap_sequence(static_cast<std::int64_t>(peer.results.size()) - 1);
    node.engine->receive(ack, port, now_ps_);
  }

  Random random_;
  ReductionConfig config_{Clock::kFastest, 16, 5};
  LinkConfig link_ = LinkConfig::from(settings_of({{"fabric.protocol", "infiniband"}}));
  PayloadPool payloads_;
  std::deque<Node> nodes_;
  Picoseconds now_ps_ = 0;
};

}  // namespace

TEST(ReductionEngine, EveryHostGetsTheSumInTheTreesOrderWhateverArrivesFirst) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    RandomTree tree(seed);
    tree.run();
    for (const Node& host : tree.nodes()) {
      if (host.engine) continue;
      ASSERT_EQ(host.results.size(), kPackets) << "seed " << seed;
      for (std::int64_t packet = 0; packet < kPackets; ++packet)
        ASSERT_EQ(host.results[packet], RandomTree::expected(tree.nodes().front(), packet))
            << "seed " << seed;
    }
    EXPECT_EQ(tree.payloads_left(), 0);
  }
}

TEST(ReductionAlu, ResultsTakeWholeCyclesAndThenThePipeline) {
  const ReductionConfig config{1'000'000'000, 16, 10, 2};
  ReductionAlu alu(config);
  const std::size_t first = alu.take_unit();
  EXPECT_EQ(alu.book(first, 100, 1), (1 + 7 + 10) * kNanosecond);
  EXPECT_EQ(alu.book(first, 16, 1), (1 + 7 + 1 + 10) * kNanosecond);
  EXPECT_EQ(alu.book(alu.take_unit(), 16, 1), (1 + 1 + 10) * kNanosecond);
}

TEST(ReductionAlu, APassOverAShortPacketWaitsForTheLastOnesSums) {
  ReductionConfig config{1'000'000'000, 16, 10, 2};
  config.interval_cycles = 3;
  config.loop_cycles = 8;
  ReductionAlu alu(config);
  EXPECT_EQ(alu.book(alu.take_unit(), 32, 0), (8 + 8 + 2 + 10) * kNanosecond);
  EXPECT_EQ(alu.book(alu.take_unit(), 160, 0), (3 * 10 + 10) * kNanosecond);
}

}  // namespace weft
