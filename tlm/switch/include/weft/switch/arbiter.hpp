#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/scheme.hpp>
#include <weft/wire/address.hpp>

namespace weft {

struct LinkConfig;

/// What an Arbiter is constructed from.
struct ArbiterContext {
  PortId ports;
  const LinkConfig& link;
  std::uint64_t seed;  ///< different for each switch
};

/// Matches a crossbar's inputs to its outputs.
///
/// The crossbar calls the arbiter when a port becomes free or a new request is made. It calls again
/// after the arbiter's initiation interval, or in the next cycle if nothing was granted.
class Arbiter : public Block {
 public:
  /// A request from a free input that has a head packet for a free output. In one call of `match`,
  /// all the requests for an output are for the same lane.
  struct Request {
    PortId input;
    PortId output;
    Lane lane = 0;
    std::uint16_t bytes = 1;
  };

  /// Returns the requests that are granted, in which no input and no output may appear twice. The
  /// returned vector must stay valid until the next call. `requests` is never empty, and is sorted
  /// by input.
  virtual const std::vector<Request>& match(const std::vector<Request>& requests) = 0;
  /// After a call that granted nothing, returns the time before which `match` need not be called.
  virtual Picoseconds busy_until_ps() const { return 0; }
};

/// The factory and the timing of an arbiter. The latency is the time from a match to the start of
/// its crossing. The interval is the minimum time between two calls of `match`.
using ArbiterScheme = TimedScheme<Arbiter, ArbiterContext>;
/// The registry of arbiters, whose names are the values of `switch.crossbar.arbiter`.
using Arbiters = Registry<ArbiterScheme(const Settings&)>;

}  // namespace weft
