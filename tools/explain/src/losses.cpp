#include <array>

#include <weft/explain/losses.hpp>

namespace weft {

const char* name_of(Cause cause) {
  constexpr std::array kNames{"queueing",  "pause",     "credits", "congestion_control",
                              "repeats",   "host",      "switch",  "scheduler",
                              "transport", "reduction", "path",    "other"};
  return kNames.at(static_cast<std::size_t>(cause));
}

void Losses::add(const Reason& reason, Picoseconds time) {
  if (time > 0) parts_[reason].ps += static_cast<double>(time);
}

void Losses::add_behind(const Reason& reason, const Occupant& occupant, Picoseconds time) {
  if (time <= 0) return;
  add(reason, time);
  Behind& behind = parts_[reason].behind[{occupant.kind, occupant.flow}];
  behind = {occupant, behind.ps + static_cast<double>(time)};
}

void Losses::add_held(const Reason& reason, PortRef port, Picoseconds time) {
  if (time <= 0) return;
  add(reason, time);
  parts_[reason].held_ps[port] += static_cast<double>(time);
}

void Losses::add(const Losses& others) {
  for (const auto& [reason, other] : others.parts_) {
    Part& part = parts_[reason];
    part.ps += other.ps;
    for (const auto& [key, behind] : other.behind)
      part.behind[key] = {behind.occupant, part.behind[key].ps + behind.ps};
    for (const auto& [port, ps] : other.held_ps) part.held_ps[port] += ps;
  }
}

void Losses::mark_as_answer() {
  std::map<Reason, Part> marked;
  while (!parts_.empty()) {
    auto entry = parts_.extract(parts_.begin());
    entry.key().is_of_answer = true;
    marked.insert(std::move(entry));
  }
  parts_ = std::move(marked);
}

void Losses::take_off(double ps, std::optional<Cause> cause) {
  if (ps <= 0) return;
  const double factor = 1 - ps / std::max(ps, total_ps(cause));
  for (auto entry = parts_.begin(); entry != parts_.end();) {
    auto& [reason, part] = *entry;
    if (cause.value_or(reason.cause) == reason.cause) {
      part.ps *= factor;
      for (auto& [key, behind] : part.behind) behind.ps *= factor;
      for (auto& [port, held_ps] : part.held_ps) held_ps *= factor;
    }
    entry = part.ps > 0 ? std::next(entry) : parts_.erase(entry);
  }
}

double Losses::total_ps(std::optional<Cause> cause) const {
  double total_ps = 0;
  for (const auto& [reason, part] : parts_)
    total_ps += cause.value_or(reason.cause) == reason.cause ? part.ps : 0;
  return total_ps;
}

}  // namespace weft
