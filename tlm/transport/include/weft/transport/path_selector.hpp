#pragma once

#include <weft/base/parameter.hpp>
#include <weft/base/scheme.hpp>
#include <weft/transport/feedback.hpp>

namespace weft {

/// Chooses the path of each packet of one connection, by setting the entropy value that switches
/// hash.
class PathSelector {
 public:
  virtual ~PathSelector() = default;

  /// The entropy of the next packet.
  virtual std::uint16_t next_entropy(Picoseconds now) = 0;

  virtual void on_ack(const AckInfo& /*ack*/) {}
  virtual void on_loss(const LossInfo& /*loss*/) {}
};

/// The context from which a connection's PathSelector is constructed.
struct PathContext {
  std::uint16_t entropy;  ///< the connection's own entropy, which also serves as a seed
};

/// What other layers need to know about a path selector.
struct PathSelectorTraits {
  /// True if a connection's packets all take one path. If false, recovery is selective by default.
  bool keeps_order = false;
  /// True if the selector learns from losses. A connection with several ports then also avoids, for
  /// a while, a port that loses packets.
  bool avoids_losses = false;
  /// For the flow level: the share of packets that the selector keeps sending on a path that is too
  /// slow, as a fraction of an even share. The slow path's queue is assumed to mark about half of
  /// its packets.
  double (*slow_path_share)(std::int64_t ack_every) = [](std::int64_t /*ack_every*/) {
    return 1.0;
  };
};

/// The factory of a path selector. If its `make` is empty, a connection always uses its own
/// entropy.
using PathSelectorScheme = Scheme<PathSelector, PathContext>;

/// The registry of path selectors. Its names are the values of `hca.paths`.
using PathSelectors = Registry<PathSelectorScheme(const Settings&), PathSelectorTraits>;

/// The path selector that the settings choose.
PathSelectorScheme path_selector_in(const Settings& settings);
/// The traits of the path selector that the settings choose.
const PathSelectorTraits& path_traits_in(const Settings& settings);

/// A condition that holds if the chosen path selector may reorder a connection's packets.
Condition paths_reorder();

}  // namespace weft
