#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>
#include <weft/switch/islip.hpp>

namespace weft {
namespace {

const IntegerParameter kIterations =
    declare("switch.crossbar.iterations", "4", "The number of iSLIP iterations in each matching.")
        .between("1", "64")
        .when("switch.crossbar.arbiter", {"islip"});

const Arbiters::Shipped kIslip("islip", [](const Settings& settings) {
  return ArbiterScheme{
      [iterations = static_cast<int>(settings.get(kIterations))](const ArbiterContext& context) {
        return std::make_unique<Islip>(context.ports, context.link.qos.lanes, iterations,
                                       context.link.framing.largest_frame_bytes());
      }};
});

}  // namespace

Islip::Islip(PortId ports, int lanes, int iterations, Bytes turn_bytes)
    : iterations_(iterations),
      turn_bytes_(turn_bytes),
      inputs_(ports),
      outputs_(ports),
      accept_pointers_(ports),
      turns_(static_cast<std::size_t>(ports * lanes)) {}

const std::vector<Islip::Request>& Islip::match(const std::vector<Request>& requests) {
  matching_.clear();
  if (requests.size() == 1) {  // by far the commonest case
    move_pointers(matching_.emplace_back(requests.front()));
    return matching_;
  }
  for (int iteration = 0; iteration < iterations_; ++iteration) {
    if (matching_.size() == requests.size() || !iterate(requests, iteration == 0)) break;
  }
  for (const Request& matched : matching_) {
    inputs_[matched.input].is_matched = outputs_[matched.output].is_matched = false;
  }
  if (matching_.size() > 1) {
    std::sort(matching_.begin(), matching_.end(),
              [](const Request& a, const Request& b) { return a.output < b.output; });
  }
  return matching_;
}

void Islip::Side::consider(PortId candidate, PortId pointer) {
  const auto distance = [&](PortId port) { return static_cast<PortId>(port - pointer); };
  if (choice == kNone || distance(candidate) < distance(choice)) choice = candidate;
}

bool Islip::iterate(const std::vector<Request>& requests, bool moves_pointers) {
  for (const Request& request : requests) {
    if (inputs_[request.input].is_matched || outputs_[request.output].is_matched) continue;
    outputs_[request.output].consider(request.input, turn_of(request).input);
  }
  for (const Request& request : requests) {
    if (outputs_[request.output].choice != request.input) continue;
    inputs_[request.input].consider(request.output, accept_pointers_[request.input]);
  }
  const std::size_t matched_before = matching_.size();
  for (const Request& request : requests) {
    outputs_[request.output].choice = kNone;
    if (inputs_[request.input].choice != request.output) continue;
    inputs_[request.input] = outputs_[request.output] = {kNone, true};
    matching_.push_back(request);
    if (moves_pointers) move_pointers(request);
  }
  return matching_.size() > matched_before;
}

void Islip::move_pointers(const Request& matched) {
  accept_pointers_[matched.input] = static_cast<PortId>(matched.output + 1);
  Turn& turn = turn_of(matched);
  const std::uint32_t bytes = (turn.input == matched.input ? turn.bytes : 0) + matched.bytes;
  const bool has_room_for_another = bytes + matched.bytes <= turn_bytes_;
  turn = has_room_for_another ? Turn{matched.input, bytes}
                              : Turn{static_cast<PortId>(matched.input + 1), 0};
}

}  // namespace weft
