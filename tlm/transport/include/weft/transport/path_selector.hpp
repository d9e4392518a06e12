#pragma once

#include <weft/base/parameter.hpp>
#include <weft/base/scheme.hpp>
#include <weft/transport/feedback.hpp>

namespace weft {

/// Chooses the path of each packet of one connection, by the entropy that switches hash.
class PathSelector {
 public:
  virtual ~PathSelector() = default;

  virtual std::uint16_t next_entropy(Picoseconds now) = 0;

  virtual void on_ack(const AckInfo& /*ack*/) {}
  virtual void on_loss(const LossInfo& /*loss*/) {}
};

struct PathContext {
  std::uint16_t entropy;  ///< the connection's own, which also serves as a seed
};

struct PathSelectorTraits {
  /// A connection's packets take one path. Otherwise recovery is selective by default.
  bool keeps_order = false;
  /// It learns from losses, so a connection that has several ports also rests one that loses.
  bool avoids_losses = false;
  /// For the flow level: how much of an even share of its packets it goes on sending by a path that
  /// is too slow for them, whose queue then marks about half.
  double (*slow_path_share)(std::int64_t ack_every) = [](std::int64_t /*ack_every*/) {
    return 1.0;
  };
};

/// With no `make`, a connection keeps its own entropy.
using PathSelectorScheme = Scheme<PathSelector, PathContext>;

/// The values of `hca.paths`.
using PathSelectors = Registry<PathSelectorScheme(const Settings&), PathSelectorTraits>;

/// The one that the settings choose.
PathSelectorScheme path_selector_in(const Settings& settings);
const PathSelectorTraits& path_traits_in(const Settings& settings);

/// Holds if the chosen one does not keep a connection's packets in order.
Condition paths_reorder();

}  // namespace weft
