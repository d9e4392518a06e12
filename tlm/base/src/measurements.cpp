#include <algorithm>
#include <string_view>

#include <weft/base/measurements.hpp>

namespace weft {
namespace {

std::vector<const Counter*>& declared_counters() {
  static std::vector<const Counter*> all;
  return all;
}

}  // namespace

Counter::Counter(std::string name, std::string description, Kind kind)
    : Metric(std::move(name), std::move(description)), kind_(kind) {
  declared_counters().push_back(this);
}

void Measurements::add(const Counter& counter, std::int64_t amount) {
  if (amount == 0) return;
  std::int64_t& held = amounts_[&counter];
  const bool is_peak =
      counter.kind() == Counter::Kind::kPeak || counter.kind() == Counter::Kind::kPeakTime;
  held = is_peak ? std::max(held, amount) : held + amount;
}

void Measurements::offer(const Resource& resource, const Busiest& use) {
  uses_[&resource].offer(use);
}

void Measurements::append(const Measurements& other) {
  for (const auto& [counter, amount] : other.amounts_) add(*counter, amount);
  for (const auto& [resource, use] : other.uses_) offer(*resource, use);
}

std::int64_t Measurements::amount_of(const Counter& counter) const {
  const auto entry = amounts_.find(&counter);
  return entry == amounts_.end() ? 0 : entry->second;
}

std::vector<std::pair<const Resource*, Busiest>> Measurements::resources(
    Resource::Kind kind) const {
  std::vector<std::pair<const Resource*, Busiest>> found;
  std::copy_if(uses_.begin(), uses_.end(), std::back_inserter(found),
               [&](const auto& use) { return use.first->kind == kind; });
  std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first->rank, std::string_view(a.first->text)) <
           std::pair(b.first->rank, std::string_view(b.first->text));
  });
  return found;
}

void Measurements::report(Metrics& metrics) const {
  for (const Counter* counter : declared_counters()) {
    if (counter->kind() == Counter::Kind::kTotalTime ||
        counter->kind() == Counter::Kind::kPeakTime) {
      metrics.set(*counter, in_ns(amount_of(*counter)));
    } else {
      metrics.set(*counter, amount_of(*counter));
    }
  }
}

}  // namespace weft
