#include <utility>

#include <weft/switch/reduction_combiner.hpp>

namespace weft {

void AluCombiner::open(TreeId tree, const Reduction& reduction, std::size_t children) {
  trees_.insert_or_assign(tree, Tree{reduction, children, alu_.take_unit()});
}

void AluCombiner::close(TreeId tree) {
  alu_.return_unit(trees_.at(tree).unit);
  trees_.erase(tree);
}

/// Each child's operands arrive in order, so the first slot is always the next to become full.
void AluCombiner::add(Operand operand, Picoseconds now) {
  Tree& tree = trees_.at(operand.tree);
  if (tree.slots.empty()) tree.first = operand.index;
  const auto place = static_cast<std::size_t>(operand.index - tree.first);
  Slot& slot = place < tree.slots.size() ? tree.slots[place] : tree.slots.push({});
  if (!operand.value.empty()) {
    slot.values.resize(tree.children);
    slot.values[operand.child] = std::move(operand.value);
  }
  if (++slot.operands < tree.children) return;

  Slot full = tree.slots.pop();
  std::vector<std::uint8_t> sum;
  for (std::vector<std::uint8_t>& value : full.values) {
    if (sum.empty()) {
      sum = std::move(value);
    } else {
      alu_.fold(tree.reduction, sum, value);
    }
  }
  owner_.on_result(
      {operand.tree, tree.first++, alu_.book(tree.unit, operand.bytes, now), std::move(sum)});
}

}  // namespace weft
