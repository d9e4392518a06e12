#pragma once

#include <vector>

#include <weft/link/packet.hpp>

namespace weft {

/// McKeown's iSLIP. In each iteration every unmatched output grants the requesting input nearest
/// after its pointer, and every input accepts the nearest grant. Pointers move past a partner only
/// for a match made in the first iteration, which pulls them apart and starves nobody.
class Islip {
 public:
  struct Pair {
    PortId input;
    PortId output;
  };

  Islip(PortId ports, int iterations);

  /// Returns a matching, valid until the next call. It has a pair if there is any request.
  const std::vector<Pair>& match(const std::vector<Pair>& requests);

 private:
  static constexpr PortId kNone = kMostPorts;

  /// An input or an output.
  struct Side {
    PortId pointer = 0;
    PortId choice = kNone;
    bool is_matched = false;
  };

  void consider(Side& side, PortId candidate) const;
  bool iterate(const std::vector<Pair>& requests, bool moves_pointers);

  int iterations_;
  std::vector<Side> inputs_;
  std::vector<Side> outputs_;
  std::vector<Pair> matching_;
};

}  // namespace weft
