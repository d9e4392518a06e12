#include <weft/switch/islip.hpp>

namespace weft {

Islip::Islip(PortId ports, int iterations)
    : iterations_(iterations), inputs_(ports), outputs_(ports) {}

const std::vector<Islip::Pair>& Islip::match(const std::vector<Pair>& requests) {
  matching_.clear();
  for (int iteration = 0; iteration < iterations_; ++iteration) {
    if (matching_.size() == requests.size() || !iterate(requests, iteration == 0)) break;
  }
  for (const auto [input, output] : matching_) {
    inputs_[input].is_matched = outputs_[output].is_matched = false;
  }
  return matching_;
}

void Islip::consider(Side& side, PortId candidate) const {
  const auto distance = [&](PortId port) { return static_cast<PortId>(port - side.pointer); };
  if (side.choice == kNone || distance(candidate) < distance(side.choice)) side.choice = candidate;
}

bool Islip::iterate(const std::vector<Pair>& requests, bool moves_pointers) {
  for (const auto [input, output] : requests) {
    if (!inputs_[input].is_matched && !outputs_[output].is_matched)
      consider(outputs_[output], input);
  }
  for (const auto [input, output] : requests) {
    if (outputs_[output].choice == input) consider(inputs_[input], output);
  }
  const std::size_t matched_before = matching_.size();
  for (const auto [input, output] : requests) {
    outputs_[output].choice = kNone;
    if (inputs_[input].choice != output) continue;
    inputs_[input].choice = kNone;
    inputs_[input].is_matched = outputs_[output].is_matched = true;
    matching_.push_back({input, output});
    if (moves_pointers) {
      inputs_[input].pointer = static_cast<PortId>(output + 1);
      outputs_[output].pointer = static_cast<PortId>(input + 1);
    }
  }
  return matching_.size() > matched_before;
}

}  // namespace weft
