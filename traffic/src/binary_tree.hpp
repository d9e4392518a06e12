#pragma once

#include <optional>

#include <weft/traffic/detail/phases.hpp>

namespace weft {

/// A rank's place in a double binary tree. Nodes are numbered from 1, left to right. A node's
/// lowest set bit then gives its height, and the odd nodes are the leaves. The second tree moves
/// every rank along by one node.
class BinaryTree {
 public:
  BinaryTree(Rank ranks, Rank me, bool is_second)
      : nodes_(ranks), shift_(is_second ? 1 : 0), node_((me + shift_) % ranks + 1) {}

  Rank root() const { return rank_of(Rank{1} << log2_of(nodes_)); }

  std::optional<Rank> parent() const {
    if (rank_of(node_) == root()) return std::nullopt;
    Rank node = node_;
    do {
      const Rank height = node & -node;
      node += (node & 2 * height) != 0 ? -height : height;
    } while (node > nodes_);
    return rank_of(node);
  }

  std::optional<Rank> child(bool is_right) const {
    Rank reach = (node_ & -node_) / 2;
    while (is_right && node_ + reach > nodes_) reach /= 2;
    return reach == 0 ? std::nullopt : std::optional(rank_of(node_ + (is_right ? reach : -reach)));
  }

 private:
  Rank rank_of(Rank node) const { return (node - 1 - shift_ + nodes_) % nodes_; }

  Rank nodes_;
  Rank shift_;
  Rank node_;
};

}  // namespace weft
