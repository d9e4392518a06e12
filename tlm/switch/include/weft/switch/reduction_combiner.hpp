#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/base/message.hpp>
#include <weft/base/number_format.hpp>
#include <weft/switch/reduction_alu.hpp>

namespace weft {

/// The part of a reduction engine that stores operands until all the operands of a packet have
/// arrived, and then combines them. The engine runs the reliable connections. So a combiner
/// receives each operand exactly once, and receives each child's operands in order.
class ReductionCombiner {
 public:
  struct Operand {
    TreeId tree;
    std::int64_t index;  ///< the packet's index in the tree's stream
    std::size_t child;   ///< the child's position in the order of combination
    Bytes bytes;
    std::vector<std::uint8_t> value;  ///< empty unless packets carry real data
  };

  struct Result {
    TreeId tree;
    std::int64_t index;
    Picoseconds ready_ps;  ///< must not be in the past
    std::vector<std::uint8_t> value;
  };

  virtual ~ReductionCombiner() = default;

  virtual void open(TreeId tree, const Reduction& reduction, std::size_t children) = 0;
  virtual void close(TreeId tree) = 0;
  virtual void add(Operand operand, Picoseconds now) = 0;

  /// Returns the time that the busiest ALU has spent making results.
  virtual Picoseconds busy_ps() const = 0;
};

/// Receives a combiner's results. There is one result for each packet that has had all its
/// operands, unless the tree has been closed.
class CombinerOwner {
 public:
  virtual void on_result(ReductionCombiner::Result result) = 0;

 protected:
  ~CombinerOwner() = default;
};

/// The default combiner. It delivers a result as soon as the last operand arrives, stamped with the
/// later time at which the ALU will have computed it.
class AluCombiner final : public ReductionCombiner {
 public:
  /// The ALU and the owner must outlive the combiner.
  AluCombiner(ReductionAlu& alu, CombinerOwner& owner) : alu_(alu), owner_(owner) {}

  void open(TreeId tree, const Reduction& reduction, std::size_t children) override;
  void close(TreeId tree) override;
  void add(Operand operand, Picoseconds now) override;
  Picoseconds busy_ps() const override { return alu_.busy_ps(); }

 private:
  struct Slot {
    std::size_t operands = 0;
    std::vector<std::vector<std::uint8_t>> values{};  ///< by child, if there is real data
  };

  struct Tree {
    Reduction reduction;
    std::size_t children;
    std::size_t unit;
    Fifo<Slot> slots{};  ///< one for each packet that still lacks an operand
    std::int64_t first = 0;
  };

  ReductionAlu& alu_;
  CombinerOwner& owner_;
  std::map<TreeId, Tree> trees_;
};

}  // namespace weft
