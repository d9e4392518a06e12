#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// The shape of a decoder-only transformer. Counts of weights and operations are doubles, because
/// the keys' ranges allow more than 64 bits can hold. Biases and norms are too small to count.
struct ModelShape {
  /// Throws InputError.
  explicit ModelShape(const SourceContext& context);

  double key_value_width() const { return ratio(width * kv_heads, heads); }
  std::int64_t expert_layers() const { return layers - dense_layers; }

  /// The weights of the matrix that makes queries, keys and values. `attention_weights` adds the
  /// output matrix.
  double qkv_weights() const { return real_width() * (real_width() + 2 * key_value_width()); }
  double attention_weights() const { return qkv_weights() + real_width() * real_width(); }
  /// The weights of the widening matrices of a feed-forward block or an expert.
  /// `feed_forward_weights` adds the matrix that narrows again.
  double widening_weights(std::int64_t inner_width) const {
    return (is_gated ? 2 : 1) * real_width() * static_cast<double>(inner_width);
  }
  double feed_forward_weights(std::int64_t inner_width) const {
    return widening_weights(inner_width) + real_width() * static_cast<double>(inner_width);
  }
  /// The weights that an expert layer has in addition to its attention and its routed experts.
  double router_and_shared_weights() const {
    return real_width() * static_cast<double>(experts) +
           static_cast<double>(shared_experts) * feed_forward_weights(expert_width);
  }
  double embedding_weights() const { return real_width() * static_cast<double>(vocabulary); }

  double parameters() const;
  /// The operations for one token's scores and their weighted sum, in one layer's forward pass.
  double attention_operations() const {
    return (is_causal ? 2 : 4) * real_width() * static_cast<double>(sequence);
  }
  /// The operations of the forward and backward passes, without recomputation.
  double operations_per_token() const;

  std::int64_t layers = 0;
  std::int64_t width = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t feed_forward = 0;
  bool is_gated = false;
  std::int64_t vocabulary = 0;
  bool ties_embeddings = false;
  bool is_causal = false;
  std::int64_t sequence = 0;
  std::int64_t dense_layers = 0;  ///< these layers come first, and the others have experts
  std::int64_t experts = 0;
  std::int64_t top_k = 0;
  std::int64_t shared_experts = 0;
  std::int64_t expert_width = 0;

 private:
  double real_width() const { return static_cast<double>(width); }
  /// The weights of all layers, if each expert layer had this many routed experts.
  double layer_weights(std::int64_t routed_experts) const;
  void read_experts(const SourceContext& context);
};

}  // namespace weft
