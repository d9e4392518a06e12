// What a flow-level network offers in place of messages by the million.
#pragma once

#include <functional>

#include <weft/traffic/host_program.hpp>

namespace weft {

/// All that one connection carries of a stream.
struct Strand {
  /// One of its messages, of their usual size. If it names a tree, every member has such a strand.
  Message message;
  Bytes bytes = 0;
  Bytes payload_bytes = 0;  ///< of those, what counts as the job's own
  /// The most of its messages that may be on their way at once, or 0 if nothing near it limits
  /// them.
  std::int64_t window = 0;

  double messages() const { return ratio(bytes, message.bytes); }
};

using StrandSink = std::function<void(const Strand&)>;

/// Messages that keep pace with each other, as those of a pipelined collective do, taken as one
/// long flow. Its strands start and end together, so whatever slows one slows all.
struct Stream {
  /// Visits the strands, which may be too many to keep. It is called again when the routes change.
  std::function<void(const StrandSink&)> strands;
  /// It takes this long to send however fast the links are, as when it waits for its own messages.
  Picoseconds least_ps = 0;
  /// From when it has been sent until it has landed: the time for its pipeline to fill and drain.
  Picoseconds tail_ps = 0;
  /// A link is shared among the connections that use it at one time. This is what each of those
  /// sends in all, or 0 if it is the largest strand.
  Bytes turn_bytes = 0;
  /// The messages of all its strands' windows gather before its bottleneck, as in a ring whose
  /// receivers never refuse one.
  bool pools_windows = false;
};

/// A message alone in the fabric.
struct IdleTiming {
  Picoseconds send_ps = 0;     ///< on the slowest part of its way
  Picoseconds latency_ps = 0;  ///< what it takes beyond that to land
  Picoseconds packet_ps = 0;   ///< the part of `send_ps` that is for one packet
  Picoseconds answers_ps = 0;  ///< what its acknowledgements take from traffic the other way
};

class StreamCarrier {
 public:
  using StreamId = std::size_t;

  virtual IdleTiming idle_timing(const Message& message) = 0;

  /// Finds its routes, once for all the times that it is sent.
  virtual StreamId add(Stream stream) = 0;
  /// If it leaves a server it counts as one flow, and fails or is abandoned as one. Then neither
  /// call is made.
  virtual void send(StreamId stream, std::function<void()> on_sent,
                    std::function<void()> on_landed) = 0;

  /// Runs a program to its end on an idle copy of the fabric, at times of its own and message by
  /// message. It posts for any host, hears for all, and may not signal, meet or use a tree.
  virtual void rehearse(HostProgram& program) = 0;

 protected:
  ~StreamCarrier() = default;
};

}  // namespace weft
