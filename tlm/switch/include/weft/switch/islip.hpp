#pragma once

#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/switch/arbiter.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Switch;

/// McKeown's iSLIP arbiter.
///
/// In each iteration, every unmatched output grants the first requesting input at or after its
/// pointer, and every input accepts the first grant at or after its own pointer. A pointer moves
/// past its partner only for a match made in the first iteration. This spreads the pointers out,
/// and prevents starvation.
///
/// Two changes adapt it to packets. First, an output has a pointer for each lane, so that the
/// grants of one lane do not disturb the round robin of another. Second, that pointer stays on an
/// input until the input has sent about `turn_bytes`. Otherwise a short acknowledgement would use
/// up a turn as a full packet does.
class Islip final : public Arbiter {
 public:
  Islip(PortId ports, int lanes, int iterations, Bytes turn_bytes);

  /// Returns a matching that is sorted by output, and is valid until the next call. It contains at
  /// least one pair if there is any request.
  const std::vector<Request>& match(const std::vector<Request>& requests) override;

  /// Has the effect of `match` for a single request, which is always granted.
  void grant_lone(const Request& request) { move_pointers(request); }

  int iterations() const { return iterations_; }

  /// Returns the input that has the highest priority at an output.
  PortId grant_pointer(PortId output, Lane lane) const {
    return turns_[lane * outputs_.size() + output].input;
  }

 private:
  friend struct Prefetcher<Switch>;

  static constexpr PortId kNone = kMaxPorts;

  /// The state of an input or an output during one matching.
  struct Side {
    PortId choice = kNone;
    bool is_matched = false;

    void consider(PortId candidate, PortId pointer);
  };

  struct Turn {
    PortId input = 0;
    std::uint32_t bytes = 0;
  };

  Turn& turn_of(const Request& request) {
    return turns_[request.lane * outputs_.size() + request.output];
  }
  bool iterate(const std::vector<Request>& requests, bool moves_pointers);
  void move_pointers(const Request& matched);

  int iterations_;
  Bytes turn_bytes_;
  std::vector<Side> inputs_;
  std::vector<Side> outputs_;
  std::vector<PortId> accept_pointers_;  ///< by input
  std::vector<Turn> turns_;              ///< the grant pointers, by lane and then by output
  std::vector<Request> matching_;
};

}  // namespace weft
