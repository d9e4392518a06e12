// Streams: how a flow-level network carries a whole collective without its millions of messages.
#pragma once

#include <functional>

#include <weft/traffic/host_program.hpp>

namespace weft {

/// The part of a stream that one connection carries.
struct Strand {
  /// One of the strand's messages, of their usual size. If it names an aggregation tree, every
  /// member of the tree has such a strand.
  Message message;
  /// The total of all the strand's messages.
  Bytes bytes = 0;
  Bytes payload_bytes = 0;  ///< the part of `bytes` that counts as the job's own data
  /// The maximum number of the strand's messages that may be in flight at once, or 0 if the strand
  /// has no window of its own.
  std::int64_t window = 0;

  /// The number of messages, which need not be whole.
  double messages() const { return ratio(bytes, message.bytes); }
};

/// A function that receives each strand of a stream.
using StrandSink = std::function<void(const Strand&)>;

/// Many messages that keep pace with each other, such as those of a pipelined collective, treated
/// as one long flow. A stream's strands start and end together, so whatever slows one strand slows
/// all.
struct Stream {
  /// Visits the strands, which may be too many to store. It is called again when the routes change.
  std::function<void(const StrandSink&)> strands;
  /// The minimum time to send the stream, however fast the links are. A stream needs such a time if
  /// it waits for its own messages, for example.
  Picoseconds min_ps = 0;
  /// The time from when the stream has been sent until it has arrived. This is the time for its
  /// pipeline to fill and drain.
  Picoseconds tail_ps = 0;
  /// A link is shared equally among the connections that use it at one time. This is the total that
  /// each of the stream's simultaneous connections sends. With 0, the size of the largest strand is
  /// used.
  Bytes turn_bytes = 0;
  /// True if the messages of all the strands' windows gather before the stream's bottleneck. This
  /// happens in a ring whose receivers never refuse a message.
  bool pools_windows = false;
};

/// The times of a message that is alone in the fabric.
struct IdleTiming {
  Picoseconds send_ps = 0;     ///< the time to send it on the slowest part of its path
  Picoseconds latency_ps = 0;  ///< the further time until it has arrived
  Picoseconds packet_ps = 0;   ///< the part of `send_ps` that is for one packet
  /// The time that its acknowledgements take from traffic in the other direction.
  Picoseconds answers_ps = 0;
};

/// The interface by which a source sends streams through a flow-level network.
class StreamCarrier {
 public:
  using StreamId = std::size_t;

  /// Times a message as if it were alone in the fabric.
  virtual IdleTiming idle_timing(const Message& message) = 0;

  /// Registers a stream. Its routes are found once, for all the times that it is sent.
  virtual StreamId add(Stream stream) = 0;
  /// Sends a stream. A stream that leaves a server counts as one flow, and fails or is abandoned as
  /// a whole. In that case neither function is called.
  virtual void send(StreamId stream, std::function<void()> on_sent,
                    std::function<void()> on_landed) = 0;

  /// Runs a program to its end on an idle copy of the fabric, message by message and in a time of
  /// its own. The program may post for any host, and gets the reports for all hosts. It may not
  /// signal, meet or use an aggregation tree.
  virtual void rehearse(HostProgram& program) = 0;

 protected:
  ~StreamCarrier() = default;
};

}  // namespace weft
