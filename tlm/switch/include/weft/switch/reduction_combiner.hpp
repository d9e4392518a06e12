#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/base/message.hpp>
#include <weft/base/number_format.hpp>
#include <weft/switch/reduction_alu.hpp>

namespace weft {

/// The part of a reduction engine that keeps operands until a packet has them all, and combines
/// them. The engine keeps the connections, so a combiner gets each operand once, and a child's in
/// order.
class ReductionCombiner {
 public:
  struct Operand {
    TreeId tree;
    std::int64_t index;  ///< of the packet, among the tree's
    std::size_t child;   ///< its place in the order of combination
    Bytes bytes;
    std::vector<std::uint8_t> value;  ///< empty unless data is moved
  };

  struct Result {
    TreeId tree;
    std::int64_t index;
    Picoseconds ready_ps;  ///< not in the past
    std::vector<std::uint8_t> value;
  };

  virtual ~ReductionCombiner() = default;

  virtual void open(TreeId tree, const Reduction& reduction, std::size_t children) = 0;
  virtual void close(TreeId tree) = 0;
  virtual void add(Operand operand, Picoseconds now) = 0;

  /// How long its busiest ALU has been making results.
  virtual Picoseconds busy_ps() const = 0;
};

/// Takes one result for each packet that has had all of its operands, unless its tree has closed.
class CombinerOwner {
 public:
  virtual void on_result(ReductionCombiner::Result result) = 0;

 protected:
  ~CombinerOwner() = default;
};

/// The model's own. It gives a result as soon as the last operand is in, for the time at which the
/// ALU will have made it.
class AluCombiner final : public ReductionCombiner {
 public:
  /// Both must outlive it.
  AluCombiner(ReductionAlu& alu, CombinerOwner& owner) : alu_(alu), owner_(owner) {}

  void open(TreeId tree, const Reduction& reduction, std::size_t children) override;
  void close(TreeId tree) override;
  void add(Operand operand, Picoseconds now) override;
  Picoseconds busy_ps() const override { return alu_.busy_ps(); }

 private:
  struct Slot {
    std::size_t operands = 0;
    std::vector<std::vector<std::uint8_t>> values{};  ///< by child, if data is moved
  };

  struct Tree {
    Reduction reduction;
    std::size_t children;
    std::size_t unit;
    Fifo<Slot> slots{};  ///< of the packets that lack an operand
    std::int64_t first = 0;
  };

  ReductionAlu& alu_;
  CombinerOwner& owner_;
  std::map<TreeId, Tree> trees_;
};

}  // namespace weft
