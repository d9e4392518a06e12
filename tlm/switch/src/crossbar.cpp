#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {
namespace {

const TableCondition kHasCrossbar("switch.crossbar", {"switch.architecture", {}, false, [] {
                                                        return TrafficManagers::names_if(
                                                            &TrafficManagerTraits::has_crossbar);
                                                      }});

const ChoiceParameter kArbiter =
    declare("switch.crossbar.arbiter", "islip",
            "The arbiter that matches the crossbar's inputs to its outputs.")
        .one_from(Arbiters::names);

const RealParameter kSpeedup = declare("switch.crossbar.speedup", "2",
                                       "The crossbar's rate, as a multiple of the rate of the "
                                       "faster of the two ports that it connects.")
                                   .between("0.1", "1024")
                                   .default_when("switch.architecture", "input_fifo", "1");

const SizeParameter kOutputBuffer =
    declare("switch.crossbar.output_buffer", "16KiB",
            "The buffer of each output and lane behind the crossbar. A packet may cross while less "
            "than this is waiting there.")
        .between("1B", "1GiB");

const SizeParameter kCrossbarCell =
    declare(
        "switch.crossbar.cell", "1B",
        "Packets cross in whole cells of this size, so small packets gain less from the speed-up.")
        .between("1B", "64KiB");

const IntegerParameter kArbiterLatency =
    declare("switch.crossbar.latency_cycles", "0",
            "The cycles from a match to the start of its crossing. The input and the output are "
            "held during these cycles.")
        .between("0", "1000000");

const IntegerParameter kArbiterInterval =
    declare("switch.crossbar.interval_cycles", "0",
            "The minimum number of cycles from one matching to the next. 0 sets no limit.")
        .between("0", "1000000");

const Resource kCrossbarSpeed{Resource::Kind::kCapacity,
                              "the speed of the crossbar, busy {} (see switch.crossbar.speedup)",
                              60};
const Resource kContention{Resource::Kind::kContention,
                           "contention in the crossbar: this input had packets and moved none {} "
                           "(see switch.crossbar.speedup)"};
const Resource kHeadOfLine{
    Resource::Kind::kContention,
    "head-of-line blocking: this input had packets and moved none {} (see switch.architecture)"};

}  // namespace

CrossbarConfig CrossbarConfig::from(const Settings& settings) {
  ArbiterScheme arbiter = Arbiters::find(settings.get(kArbiter))(settings);
  BlockTiming& timing = arbiter.timing;
  timing = {std::max<Cycles>(timing.latency_cycles, settings.get(kArbiterLatency)),
            std::max<Cycles>(timing.interval_cycles, settings.get(kArbiterInterval))};
  return {settings.text("switch.architecture") != "input_fifo", settings.get(kSpeedup),
          settings.get(kOutputBuffer), settings.get(kCrossbarCell), std::move(arbiter)};
}

Crossbar::Crossbar(const CrossbarConfig& config, const LinkConfig& link,
                   const std::vector<BitsPerSecond>& port_rates, PacketPool& pool,
                   std::uint64_t seed)
    : config_(config),
      link_(link),
      pool_(pool),
      inputs_(port_rates.size()),
      outputs_(port_rates.size()),
      output_bytes_(port_rates.size() * static_cast<std::size_t>(link.qos.lanes)),
      requesters_(output_bytes_.size(), port_rates.size()),
      pending_inputs_(port_rates.size()),
      arbiter_(config.arbiter.make({static_cast<PortId>(port_rates.size()), link, seed})) {
  for (std::size_t port = 0; port < port_rates.size(); ++port)
    outputs_[port].ps_per_byte = ratio(8 * kSecond, port_rates[port]) / config.speedup;
}

void Crossbar::enqueue(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = pool_[slot];
  std::vector<Queue>& queues = inputs_[descriptor.ingress].queues;
  auto queue = std::find_if(queues.begin(), queues.end(), [&](const Queue& candidate) {
    return candidate.input_lane == descriptor.ingress_lane &&
           (candidate.request.output == descriptor.egress || !config_.has_virtual_output_queues);
  });
  if (queue == queues.end()) {
    queue = queues.insert(queue, {{}, request_for(slot), descriptor.ingress_lane});
    note_request(queue->request);
    // If the input or the output is busy, the request is found when that port becomes free.
    if (!inputs_[descriptor.ingress].is_busy && !outputs_[descriptor.egress].is_busy) {
      pending_inputs_.insert(descriptor.ingress);
      may_start_ = true;
    }
  }
  queue->packets.push(pool_, slot);
  note_input(descriptor.ingress, now);
}

std::optional<Picoseconds> Crossbar::cross_at_once(Slot slot, Picoseconds now) {
  const Request request = request_for(slot);
  const Input& input = inputs_[request.input];
  Islip* islip = arbiter_.shipped();
  if (islip == nullptr || input.is_busy || !input.queues.empty() || !may_cross(request) ||
      has_pending_ports())
    return std::nullopt;
  islip->grant_lone(request);
  return occupy(request, now);
}

const std::vector<Crossbar::Crossing>& Crossbar::start_crossings(Picoseconds now) {
  may_start_ = false;
  gather_requests();
  crossings_.clear();
  if (Islip* islip = arbiter_.shipped()) {
    for (const Request& matched : islip->match(requests_))
      crossings_.push_back(start(matched.input, matched.output, now));
  } else if (had_requests()) {
    start_own_matching(now);
  }
  for (const Request& request : candidates_) {
    outputs_[request.output].requested = 0;
    outputs_[request.output].chosen = kNoLane;
    if (!inputs_[request.input].is_busy && !outputs_[request.output].is_busy)
      pending_inputs_.insert(request.input);
  }
  std::size_t kept = 0;
  for (const PortId id : reopened_) {
    Output& output = outputs_[id];
    output.is_reopened = output.is_reopened && !output.is_busy;
    if (output.is_reopened) reopened_[kept++] = id;
  }
  reopened_.resize(kept);
  return crossings_;
}

void Crossbar::start_own_matching(Picoseconds now) {
  for (const Request& matched : arbiter_->match(requests_)) {
    const bool was_requested =
        std::any_of(requests_.begin(), requests_.end(), [&](const Request& request) {
          return request.input == matched.input && request.output == matched.output;
        });
    if (!was_requested || inputs_[matched.input].is_busy || outputs_[matched.output].is_busy)
      throw std::logic_error("an arbiter granted a port twice, or a pair that was not requested");
    crossings_.push_back(start(matched.input, matched.output, now));
  }
}

void Crossbar::finish(PortId input, Picoseconds now) {
  inputs_[input].is_busy = outputs_[inputs_[input].crossing_to].is_busy = false;
  if (!inputs_[input].queues.empty()) {
    note_input(input, now);
    pending_inputs_.insert(input);
  }
  reopen(inputs_[input].crossing_to);
  may_start_ = waiting_inputs_ > 0 && has_pending_ports();
}

void Crossbar::drain(PortId output, Lane lane, Bytes frame_bytes) {
  const LaneMask was_full = outputs_[output].full;
  add_output_bytes(output, lane, -frame_bytes);
  if (outputs_[output].full == was_full || outputs_[output].is_busy) return;
  reopen(output);
  may_start_ = true;
}

std::vector<PortId> Crossbar::outputs_wanted_by(PortId input) const {
  std::vector<PortId> outputs;
  for (const Queue& queue : inputs_[input].queues) outputs.push_back(queue.request.output);
  return outputs;
}

void Crossbar::report(const BlockReport& report) const {
  for (PortId id = 0; id < static_cast<PortId>(inputs_.size()); ++id) {
    report.at_port(id).offer(kCrossbarSpeed, std::max(inputs_[id].busy_ps, outputs_[id].busy_ps));
    report.at_port(id).offer(config_.has_virtual_output_queues ? kContention : kHeadOfLine,
                             inputs_[id].waiting.elapsed(report.now()));
  }
  arbiter_->report(report);
}

Crossbar::Request Crossbar::request_for(Slot slot) const {
  const Descriptor& descriptor = pool_[slot];
  return {descriptor.ingress, descriptor.egress, descriptor.egress_lane,
          descriptor.packet.frame_bytes};
}

void Crossbar::note_request(const Request& request) {
  requesters_.insert(index_of(request.output, request.lane), request.input);
  outputs_[request.output].ever_requested |= lane_bit(request.lane);
}

void Crossbar::reopen(PortId id) {
  Output& output = outputs_[id];
  if (waiting_inputs_ == 0 || output.is_reopened) return;
  for (LaneMask rest = output.ever_requested; rest != 0; rest = without_lowest(rest)) {
    if (requesters_.empty(index_of(id, lowest_lane(rest)))) continue;
    output.is_reopened = true;
    return reopened_.push_back(id);
  }
}

/// Marks as pending the inputs that could win an output, in the order of its grant pointer. An
/// input with no other possible output accepts any grant, so iSLIP never reaches the inputs after
/// it. The search stops there, or each packet of an incast would cost a visit to every input. The
/// output then stays reopened until it is matched. Any other arbiter is given all the inputs.
void Crossbar::find_contenders(PortId output, Lane lane) {
  const Islip* islip = arbiter_.shipped();
  requesters_.visit_round_robin(
      index_of(output, lane), islip != nullptr ? islip->grant_pointer(output, lane) : 0,
      [&](PortId id) {
        const Input& input = inputs_[id];
        if (input.is_busy) return true;
        pending_inputs_.insert(id);
        const bool has_choice =
            islip == nullptr ||
            std::any_of(input.queues.begin(), input.queues.end(), [&](const Queue& queue) {
              return queue.request.output != output && may_cross(queue.request);
            });
        outputs_[output].is_reopened |= !has_choice;
        return has_choice;
      });
}

/// Collects the requests for the arbiter. Each output keeps only the requests of the lane whose
/// turn it is. Lane weights then hold even when the crossbar, and not the link, is the bottleneck.
void Crossbar::gather_requests() {
  for (const PortId id : reopened_) {
    Output& output = outputs_[id];
    output.is_reopened = false;
    for (LaneMask rest = without(output.ever_requested, output.full); rest != 0;
         rest = without_lowest(rest))
      find_contenders(id, lowest_lane(rest));
  }
  candidates_.clear();
  pending_inputs_.drain([this](PortId input) {
    if (inputs_[input].is_busy) return;
    for (const Queue& queue : inputs_[input].queues) {
      const Request& request = queue.request;
      if (!may_cross(request)) continue;
      outputs_[request.output].requested |= lane_bit(request.lane);
      candidates_.push_back(request);
    }
  });
  requests_.clear();
  for (const Request& request : candidates_) {
    Output& output = outputs_[request.output];
    if (output.chosen == kNoLane) choose_lane(output);
    if (request.lane == output.chosen) requests_.push_back(request);
  }
}

void Crossbar::choose_lane(Output& output) const {
  output.is_contended = without_lowest(output.requested) != 0;
  if (output.is_contended && !output.scheduler)
    output.scheduler = WeightedScheduler::make(config_.qos ? *config_.qos : link_.qos);
  output.chosen = output.is_contended ? output.scheduler->pick_lane(output.requested)
                                      : lowest_lane(output.requested);
}

Crossbar::Crossing Crossbar::start(PortId input, PortId output, Picoseconds now) {
  Input& from = inputs_[input];
  Output& to = outputs_[output];
  const auto queue = std::find_if(from.queues.begin(), from.queues.end(), [&](const Queue& held) {
    return held.request.output == output && held.request.lane == to.chosen;
  });
  const Slot slot = queue->packets.pop(pool_);
  if (queue->packets.empty()) {
    *queue = from.queues.back();
    from.queues.pop_back();
  } else {
    queue->request = request_for(queue->packets.front());
    pool_.prefetch_slot(pool_[queue->packets.front()].next);
  }
  requesters_.erase(index_of(output, to.chosen), input);
  for (const Queue& left : from.queues) note_request(left.request);
  const Request request = request_for(slot);
  if (to.is_contended) to.scheduler->charge(request.bytes);
  const Picoseconds end_ps = occupy(request, now);
  note_input(input, now);
  return {slot, end_ps};
}

/// Makes the request's input and output busy, and returns when the packet will have crossed.
Picoseconds Crossbar::occupy(const Request& request, Picoseconds now) {
  Input& from = inputs_[request.input];
  Output& to = outputs_[request.output];
  from.is_busy = to.is_busy = true;
  from.crossing_to = request.output;
  add_output_bytes(request.output, request.lane, request.bytes);
  Bytes crossing_bytes = request.bytes + link_.framing.gap_bytes();
  if (config_.cell_bytes > 1)
    crossing_bytes = divide_up(crossing_bytes, config_.cell_bytes) * config_.cell_bytes;
  const auto duration_ps =
      static_cast<Picoseconds>(static_cast<double>(crossing_bytes) *
                               std::min(outputs_[request.input].ps_per_byte, to.ps_per_byte));
  from.busy_ps += duration_ps;
  to.busy_ps += duration_ps;
  return now + std::max<Picoseconds>(1, duration_ps);
}

void Crossbar::note_input(PortId input, Picoseconds now) {
  Input& state = inputs_[input];
  const bool waits = !state.is_busy && !state.queues.empty();
  if (waits == state.waiting.running()) return;
  state.waiting.set(waits, now);
  waiting_inputs_ += waits ? 1 : -1;
}

void Crossbar::add_output_bytes(PortId output, Lane lane, Bytes bytes) {
  const bool is_full =
      (output_bytes_[index_of(output, lane)] += bytes) >= config_.output_buffer_bytes;
  LaneMask& full = outputs_[output].full;
  full = is_full ? full | lane_bit(lane) : without(full, lane_bit(lane));
}

}  // namespace weft
