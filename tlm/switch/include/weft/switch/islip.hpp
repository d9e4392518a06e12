#pragma once

#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/switch/arbiter.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Switch;

/// McKeown's iSLIP. In each iteration every unmatched output grants the requesting input nearest
/// after its pointer, and every input accepts the nearest grant. Pointers move past a partner only
/// for a match made in the first iteration, which pulls them apart and starves nobody.
///
/// Two things adapt it to packets. An output has a pointer for each lane, or one lane's grants
/// would keep resetting another's turn. And that pointer stays on an input until it has had about a
/// turn's worth of bytes, or an acknowledgement would cost as much as a full packet.
class Islip final : public Arbiter {
 public:
  Islip(PortId ports, int lanes, int iterations, Bytes turn_bytes);

  /// Returns a matching in the order of its outputs, valid until the next call. It has a pair if
  /// there is any request.
  const std::vector<Request>& match(const std::vector<Request>& requests) override;

  /// As `match`, for one request.
  void grant_lone(const Request& request) { move_pointers(request); }

  int iterations() const { return iterations_; }

  /// The input that an output grants first.
  PortId grant_pointer(PortId output, Lane lane) const {
    return turns_[lane * outputs_.size() + output].input;
  }

 private:
  friend struct Prefetcher<Switch>;

  static constexpr PortId kNone = kMaxPorts;

  /// An input or an output, during one matching.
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
  std::vector<Turn> turns_;              ///< the grant pointers, by lane and then output
  std::vector<Request> matching_;
};

}  // namespace weft
