// Sizes PFC headroom by simulation. The bench's switch has no reserved memory and a threshold of
// zero, and its output is paused. So the first packet triggers a pause, and the peak headroom use
// is everything that arrives from then on.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/headroom.hpp>
#include <weft/link/detail/replay_loop.hpp>
#include <weft/sizing/link_bench.hpp>

namespace weft {
namespace {

/// With tiny cells, nearly every frame size is at a cell boundary. Only the most wasteful sizes can
/// matter.
constexpr std::size_t kMaxSizes = 64;
constexpr std::size_t kSizesTimed = 3;

/// What the peer sends.
struct Stress {
  Bytes payload_bytes = 0;    ///< of each packet of the stream
  bool opens_full = false;    ///< a full packet goes first, and sets off the pause
  bool delays_pause = false;  ///< a full packet starts the other way just before the pause can
  // a full packet is the last before the pause acts, or comes this many packets earlier
  std::optional<int> closes_full{};
  /// The link corrupts any frame that starts within this time of the pause frame's expected start.
  std::optional<Picoseconds> corrupts_pause{};
};

PortConfig with_retry_time(const LinkBench& bench) {
  PortConfig port = bench.port;
  if (bench.replay())
    port.cable.max_retry_ps = ReplayLoop(bench.link.framing, *bench.replay(), port).max_retry_ps();
  return port;
}

class HeadroomTrials {
 public:
  explicit HeadroomTrials(const LinkBench& bench)
      : bench_(bench),
        framing_(bench.link.framing),
        clock_(bench.config.pipeline.clock),
        cell_bytes_(bench.config.buffer.cell_bytes),
        request_ps_(clock_.time_of(bench.config.pipeline.admission_cycles() + 1)),
        formula_(bench.own_framing, with_retry_time(bench), request_ps_, cell_bytes_) {}

  Bytes frame_of(Bytes payload_bytes) const {
    return framing_.frame_bytes(Opcode::kSend, payload_bytes);
  }

  double waste_of(Bytes payload_bytes) const {
    const Bytes frame_bytes = frame_of(payload_bytes);
    return ratio(divide_up(frame_bytes, cell_bytes_) * cell_bytes_,
                 frame_bytes + framing_.gap_bytes());
  }

  /// The payload sizes to try, the most wasteful first: the smallest, the first past each cell
  /// boundary, and the largest.
  std::vector<Bytes> payloads() const {
    std::vector<Bytes> sizes{1};
    for (Bytes payload = 2; payload <= framing_.mtu_bytes; ++payload) {
      if (divide_up(frame_of(payload), cell_bytes_) > divide_up(frame_of(payload - 1), cell_bytes_))
        sizes.push_back(payload);
    }
    std::stable_sort(sizes.begin(), sizes.end(),
                     [&](Bytes a, Bytes b) { return waste_of(a) > waste_of(b); });
    sizes.resize(std::min(sizes.size(), kMaxSizes));
    if (std::count(sizes.begin(), sizes.end(), framing_.mtu_bytes) == 0)
      sizes.push_back(framing_.mtu_bytes);
    return sizes;
  }

  Assignments scenario_of(const Stress& stress, Bytes headroom_bytes) const;

  std::vector<Bytes> watermarks(const std::vector<Stress>& stresses, Runner& runner) const {
    std::vector<Arguments> commands;
    commands.reserve(stresses.size());
    for (const Stress& stress : stresses)
      commands.push_back(bench_.arguments(scenario_of(stress, 2 * formula_bytes())));
    std::vector<Bytes> marks;
    for (const Trial& trial : runner.run(commands)) {
      require_pass(trial);
      marks.push_back(std::llround(trial.summary.metrics.at("headroom.peak_bytes")));
    }
    return marks;
  }

  Bytes formula_bytes() const { return formula_.cells() * cell_bytes_; }
  std::vector<LinkSizing::Term> terms(Bytes worst_payload_bytes) const;

 private:
  Pipeline idle_pipeline() const {
    return {bench_.config.pipeline, std::vector(3, bench_.port.cable.rate)};
  }
  Picoseconds latest_reverse_start(Picoseconds request_ps, Picoseconds& out_ps) const;

  const LinkBench& bench_;
  const Framing& framing_;
  Clock clock_;
  Bytes cell_bytes_;
  Picoseconds request_ps_;
  HeadroomFormula formula_;
};

/// Returns when host 2 must start a full packet for it to enter the cable just before the switch
/// requests the pause. Sets `out_ps` to the time at which the packet enters the cable.
Picoseconds HeadroomTrials::latest_reverse_start(Picoseconds request_ps,
                                                 Picoseconds& out_ps) const {
  const Bytes frame_bytes = framing_.largest_frame_bytes();
  const auto out_time = [&](Picoseconds start_ps) {
    Pipeline pipeline = idle_pipeline();
    const Picoseconds head_ps =
        start_ps + bench_.port.latency_in_ps() - Cable::delay_of(bench_.metres);
    const Picoseconds tail_ps = head_ps + bench_.wire_ps(frame_bytes);
    return pipeline.pass(2, 1, frame_bytes, head_ps, tail_ps,
                         pipeline.intake_time(2, frame_bytes, head_ps, tail_ps));
  };
  Picoseconds early_ps = 0;
  for (Picoseconds late_ps = request_ps; early_ps + 1 < late_ps;) {
    const Picoseconds middle_ps = (early_ps + late_ps) / 2;
    (out_time(middle_ps) < request_ps ? early_ps : late_ps) = middle_ps;
  }
  out_ps = out_time(early_ps);
  return early_ps;
}

Assignments HeadroomTrials::scenario_of(const Stress& stress, Bytes headroom_bytes) const {
  const PortConfig& port = bench_.port;
  const Pipeline pipeline = idle_pipeline();
  const Bytes full_bytes = framing_.largest_frame_bytes();
  const Bytes first_bytes = stress.opens_full ? full_bytes : frame_of(stress.payload_bytes);
  const Picoseconds window_ps = time_to_send(formula_.window_bytes, port.cable.rate);
  // This is long enough for host 0's pause to hold the output, and for a packet to cross the
  // switch.
  const Picoseconds settle_ps = 2 * window_ps + port.near.pause_response_ps + kMicrosecond +
                                pipeline.latency_ps() + pipeline.longest_service(full_bytes);

  // The first packet is taken in just after a clock edge, and so waits longest for the next.
  const Picoseconds intake_ps = clock_.time_of(clock_.edge_at_or_after(settle_ps)) + 1;
  const Picoseconds start_ps = intake_ps - port.latency_in_ps() -
                               pipeline.intake_time(1, first_bytes, 0, bench_.wire_ps(first_bytes));
  const Picoseconds stream_ps = start_ps + (stress.opens_full ? bench_.wire_ps(full_bytes) : 0);
  const Bytes slot_bytes = frame_of(stress.payload_bytes) + framing_.gap_bytes();
  Assignments scenario{
      fmt::format("stop={}ps", 3 * settle_ps),
      fmt::format("switch.buffer={{ size = {}, reserved = 0, ingress_limit = 0 }}",
                  8 * formula_bytes()),
      fmt::format("switch.pfc.headroom={}B", headroom_bytes),
      fmt::format("fault.blocked={{ kind = 'pause_storm', host = 0, duration = '{}ps' }}",
                  4 * settle_ps),
      fmt::format("traffic.stream={{ pattern = 'bandwidth', op = 'send', transport = 'uc', "
                  "size = {}, iterations = {}, start = '{}ps' }}",
                  bench_.padded(stress.payload_bytes), 2 * formula_.window_bytes / slot_bytes + 2,
                  stream_ps),
      "expect.drops.total=0"};
  if (stress.opens_full)
    scenario.push_back(bench_.full_packets("first", 1, 0, 1, start_ps, kBenchPriority));

  Picoseconds pause_ps = pipeline.pause_request_time(intake_ps) + port.near.flow_control.latency_ps;
  const auto delay_pause = [&](const std::string& name) {
    const Picoseconds reverse_ps = latest_reverse_start(pause_ps, pause_ps);
    scenario.push_back(bench_.full_packets(name, 2, 1, 1, reverse_ps, kBenchPriority));
    pause_ps += bench_.wire_ps(full_bytes);
  };
  if (stress.delays_pause) delay_pause("reverse");
  if (const auto& replay = bench_.replay(); replay && stress.corrupts_pause) {
    // With two faults, the corruption is almost certain.
    for (const char* name : {"corrupt", "corrupt_too"}) {
      scenario.push_back(
          fmt::format("fault.{}={{ kind = 'link_errors', host = 1, loss = 0.99, start = '{}ps', "
                      "duration = '{}ps' }}",
                      name, pause_ps - *stress.corrupts_pause, 2 * *stress.corrupts_pause));
    }
    const Picoseconds recovery_ps =
        ReplayLoop(framing_, *replay, port).pause_recovery_ps(port.cable.rate);
    pause_ps += recovery_ps;
    delay_pause("reverse_again");
  }
  if (stress.closes_full) {
    const Picoseconds obeyed_ps = pause_ps + time_to_send(kPauseFrameWireBytes, port.cable.rate) +
                                  port.latency_out_ps() + port.far.pause_response_ps;
    // A queue pair that becomes ready in the middle of a packet gets the turn after the next.
    const std::int64_t turn =
        bench_.bytes_in(obeyed_ps - 1 - stream_ps) / slot_bytes - *stress.closes_full;
    const Picoseconds post_ps =
        stream_ps + time_to_send((2 * turn - 3) * slot_bytes / 2, port.cable.rate);
    scenario.push_back(
        bench_.full_packets("last", 1, 0, 1, std::max(post_ps, start_ps + 1), kBenchPriority));
  }
  return scenario;
}

std::vector<LinkSizing::Term> HeadroomTrials::terms(Bytes worst_payload_bytes) const {
  const Picoseconds response_ps = bench_.port.far.pause_response_ps;
  std::vector<LinkSizing::Term> terms = latency_terms(bench_);
  const Picoseconds decision_ps = request_ps_ + bench_.port.near.max_pause_delay_ps();
  terms.push_back({"pause_decision", "Pause decision", bench_.bytes_in(decision_ps),
                   format_duration(decision_ps) + " to parse and admit"});
  terms.push_back({"peer_response", "Peer response", bench_.bytes_in(response_ps),
                   format_duration(response_ps) + " to obey"});
  terms.push_back({"frames_in_progress", "Frames in progress",
                   formula_.control_bytes + formula_.packet_cells * cell_bytes_,
                   "the pause, a full frame before it, and the peer's first and last"});
  if (const auto& replay = bench_.replay()) {
    const ReplayLoop loop(framing_, *replay, bench_.port);
    terms.push_back({"replay_backlog", "Replays", bench_.bytes_in(loop.backlog_ps()),
                     "what the peer's replay buffer holds beyond the round trip"});
    if (replay->covers_pauses)
      terms.push_back({"repeated_pause", "A corrupted pause",
                       bench_.bytes_in(loop.repeated_pause_ps()),
                       format_duration(loop.repeated_pause_ps()) + " until it is sent again"});
  }
  Bytes rest_bytes = formula_bytes();
  for (const LinkSizing::Term& term : terms) rest_bytes -= term.bytes;
  terms.push_back({"cell_waste", "Cell waste", rest_bytes,
                   fmt::format("a frame of {} B takes {:.2f} times its wire bytes",
                               frame_of(worst_payload_bytes), waste_of(worst_payload_bytes))});
  return terms;
}

std::size_t index_of_maximum(const std::vector<Bytes>& marks) {
  return std::max_element(marks.begin(), marks.end()) - marks.begin();
}

/// The same stresses, with the pause frame corrupted. Empty unless link retry resends pause
/// frames. Two widths of fault are tried: an acknowledgement can shift the pause out of a narrow
/// fault, and a wide fault can also hit the peer's packets.
std::vector<Stress> with_corrupted_pause(const LinkBench& bench,
                                         const std::vector<Stress>& stresses) {
  std::vector<Stress> corrupted;
  if (!bench.replay() || !bench.replay()->covers_pauses) return corrupted;
  for (Stress stress : stresses) {
    for (const Bytes bytes : {Bytes{0}, kOrderedSetBytes}) {
      stress.corrupts_pause = time_to_send(bytes, bench.port.cable.rate) + 2;
      corrupted.push_back(stress);
    }
  }
  return corrupted;
}

}  // namespace

LinkSizing size_headroom(const LinkBench& bench, Runner& runner) {
  const HeadroomTrials trials(bench);
  const std::vector<Bytes> payloads = trials.payloads();
  std::vector<Stress> streams;
  streams.reserve(payloads.size());
  for (const Bytes payload : payloads) streams.push_back({payload});
  const std::vector<Bytes> steady = trials.watermarks(streams, runner);
  const Bytes worst_steady = payloads[index_of_maximum(steady)];

  std::set<Bytes> suspects{worst_steady};
  for (std::size_t i = 0; i < std::min(kSizesTimed, payloads.size()); ++i)
    suspects.insert(payloads[i]);
  std::vector<Stress> stresses{{worst_steady, false, true}};
  for (const Bytes payload : suspects) {
    for (const bool opens_full : {false, true}) {
      for (const int turns_early : {0, 1})
        stresses.push_back({payload, opens_full, true, turns_early});
    }
  }
  const std::vector<Bytes> timed = trials.watermarks(stresses, runner);
  Stress worst = stresses[index_of_maximum(timed)];
  const Bytes timed_bytes = timed[index_of_maximum(timed)];
  const std::vector<Stress> corrupted = with_corrupted_pause(bench, stresses);
  const std::vector<Bytes> repeated = trials.watermarks(corrupted, runner);
  const Bytes repeated_bytes = repeated.empty() ? Bytes{0} : repeated[index_of_maximum(repeated)];
  if (repeated_bytes > timed_bytes) worst = corrupted[index_of_maximum(repeated)];

  LinkSizing sizing{bench.port.cable.rate, bench.metres, bench.config.buffer.cell_bytes};
  sizing.min_bytes = std::max(timed_bytes, repeated_bytes);
  sizing.formula_bytes = trials.formula_bytes();
  sizing.waste = trials.waste_of(payloads.front());
  sizing.worst_frame_bytes = trials.frame_of(worst.payload_bytes);
  sizing.terms = trials.terms(payloads.front());
  sizing.lookup_queue_bytes =
      bytes_in(lookup_queue_cells(bench.config.buffer, bench.config.pipeline, bench.link.framing),
               sizing.unit_bytes);
  if (sizing.lookup_queue_bytes > 0) {
    sizing.formula_bytes += sizing.lookup_queue_bytes;
    sizing.terms.push_back({"lookup_queue", "Queue before the lookup", sizing.lookup_queue_bytes,
                            "full of the smallest frames"});
  }
  for (std::size_t i = 0; i < payloads.size(); ++i)
    sizing.by_frame_size.emplace_back(trials.frame_of(payloads[i]), steady[i]);
  std::sort(sizing.by_frame_size.begin(), sizing.by_frame_size.end());
  sizing.measured = {
      {"full_frames", "A stream of full frames", sizing.by_frame_size.back().second},
      {"worst_size", fmt::format("A stream of {} B frames", trials.frame_of(worst_steady)),
       steady[index_of_maximum(steady)],
       fmt::format("the worst of {}", counted(static_cast<std::int64_t>(payloads.size()), "size"))},
      {"late_pause", "With the pause behind a full frame", timed.front()},
      {"worst_timing", "With full frames first or last too", timed_bytes}};
  if (!repeated.empty())
    sizing.measured.push_back({"repeated_pause", "With the pause corrupted once", repeated_bytes});
  sizing.passing = trials.scenario_of(worst, sizing.min_bytes);
  sizing.failing = trials.scenario_of(worst, sizing.min_bytes - sizing.unit_bytes);
  confirm(bench, sizing, runner);
  return sizing;
}

}  // namespace weft
