#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <weft/base/pluggable.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/weighted_scheduler.hpp>
#include <weft/switch/islip.hpp>
#include <weft/switch/port_sets.hpp>

namespace weft {

class Switch;

/// The settings of a crossbar, from the `switch.crossbar` keys.
struct CrossbarConfig {
  bool has_virtual_output_queues = true;  ///< otherwise one FIFO for each input and lane
  double speedup = 1;
  Bytes output_buffer_bytes = 1;
  Bytes cell_bytes = 1;

  ArbiterScheme arbiter{};
  /// If set, this replaces the link's QoS when an output chooses among its lanes.
  std::shared_ptr<const QosConfig> qos{};

  static CrossbarConfig from(const Settings& settings);
};

/// The input queues of an input-queued switch, and the crossbar behind them. A match holds its
/// input and its output for a whole packet. Ports are matched again whenever a port becomes free.
class Crossbar {
 public:
  /// A packet that has started to cross, and the time at which it will have crossed.
  struct Crossing {
    Slot slot;
    Picoseconds end_ps;
  };

  /// The pool and the link configuration must outlive the crossbar.
  Crossbar(const CrossbarConfig& config, const LinkConfig& link,
           const std::vector<BitsPerSecond>& port_rates, PacketPool& pool, std::uint64_t seed = 0);

  void enqueue(Slot slot, Picoseconds now);

  /// A fast path for a packet that is the only one to arrive at this instant. If no other request
  /// could take part in the matching, this does the work of `enqueue` and `start_crossings`, and
  /// returns when the crossing ends. Otherwise it does nothing and returns no value.
  std::optional<Picoseconds> cross_at_once(Slot slot, Picoseconds now);

  /// True if something has changed since the last `start_crossings`.
  bool may_start() const { return may_start_; }

  /// Makes `may_start` true if any input is waiting.
  void ask_again() { may_start_ = waiting_inputs_ > 0; }
  /// Runs the arbiter, and takes the matched packets off their input queues. An output may start to
  /// send such a packet at once. The caller must call `finish` for each, at or after its end.
  const std::vector<Crossing>& start_crossings(Picoseconds now);

  /// True if the last `start_crossings` had any request for the arbiter.
  bool had_requests() const { return !requests_.empty(); }
  void finish(PortId input, Picoseconds now);

  /// Starts the other copies of a multicast packet whose `matched` copy has just started to cross.
  /// A copy joins if it is first in its queue and its output is free. The caller must call
  /// `finish_copy` for each copy that is returned.
  const std::vector<Crossing>& join_copies(Slot matched, Picoseconds now);
  void finish_copy(PortId output);

  /// Frees space in an output's buffer, when the output starts to send a packet that has crossed.
  void drain(PortId output, Lane lane, Bytes frame_bytes);

  /// Returns the outputs that the head packets of an input's queues are waiting for.
  std::vector<PortId> outputs_wanted_by(PortId input) const;

  void report(const BlockReport& report) const;
  /// Gives access to the arbiter, which can be replaced or wrapped during elaboration.
  Pluggable<Arbiter, Islip>& arbiter() { return arbiter_; }

 private:
  friend struct Prefetcher<Switch>;

  using Request = Arbiter::Request;

  /// An input queue. It exists only while it holds a packet.
  struct Queue {
    SlotQueue packets;
    Request request;  ///< for the head packet
    Lane input_lane;
  };

  struct alignas(kCacheLineBytes) Input {
    std::vector<Queue> queues;
    bool is_busy = false;
    PortId crossing_to = 0;
    Picoseconds busy_ps = 0;
    Stopwatch waiting;
  };

  struct Output {
    bool is_busy = false;
    LaneMask full = 0;
    LaneMask ever_requested = 0;
    LaneMask requested = 0;
    bool is_reopened = false;
    Lane chosen = kNoLane;
    bool is_contended = false;
    Picoseconds busy_ps = 0;
    double ps_per_byte = 0;  ///< the port's rate, with the speed-up
    std::unique_ptr<WeightedScheduler> scheduler;
  };

  Request request_for(Slot slot) const;
  std::size_t index_of(PortId output, Lane lane) const { return lane * outputs_.size() + output; }
  bool may_cross(const Request& request) const {
    const Output& output = outputs_[request.output];
    return !output.is_busy && !has_lane(output.full, request.lane);
  }
  void note_request(const Request& request);
  void reopen(PortId id);
  bool has_pending_ports() const { return !pending_inputs_.empty() || !reopened_.empty(); }
  void find_contenders(PortId output, Lane lane);
  void gather_requests();
  void choose_lane(Output& output) const;
  [[gnu::noinline]] void start_own_matching(Picoseconds now);
  Crossing start(PortId input, PortId output, Picoseconds now);
  Picoseconds occupy(const Request& request, Picoseconds now);
  void note_input(PortId input, Picoseconds now);
  void add_output_bytes(PortId output, Lane lane, Bytes bytes);

  CrossbarConfig config_;
  const LinkConfig& link_;
  PacketPool& pool_;

  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::vector<Bytes> output_bytes_;  ///< indexed by lane, then by output
  /// The inputs that have a head packet for each lane and output, indexed like `output_bytes_`.
  PortSets requesters_;
  /// The unmatched outputs that have become free or have gained buffer space.
  std::vector<PortId> reopened_;
  /// The inputs that may have a request which the last matching did not see or grant.
  PortSet pending_inputs_;
  std::int64_t waiting_inputs_ = 0;
  Pluggable<Arbiter, Islip> arbiter_;
  bool may_start_ = false;
  std::vector<Request> candidates_;
  std::vector<Request> requests_;
  std::vector<Crossing> crossings_;
  std::vector<Crossing> copies_;
};

}  // namespace weft
