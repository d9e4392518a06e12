#include <algorithm>
#include <set>

#include <weft/sizing/search.hpp>

namespace weft {
namespace {

/// If higher steps fail again, the search looks for a pass up to this many times the lowest passing
/// step.
constexpr Step kFarthestFactor = 16;

Step middle(Step low, Step high) { return low + (high - low) / 2; }

}  // namespace

std::vector<Step> Search::next() const {
  if (tried_.empty()) return {start_};
  const std::optional<Step> passing = lowest_pass();
  if (!passing) return look_for_a_pass();
  if (*passing == lowest_) return look_around(*passing);
  if (*passing == tried_.begin()->first) return {halved(*passing)};
  const Step failing = std::prev(tried_.find(*passing))->first;
  return failing + 1 < *passing ? std::vector{middle(failing, *passing)} : look_around(*passing);
}

std::optional<Step> Search::lowest_pass() const {
  for (const auto& [step, outcome] : tried_) {
    if (outcome == Outcome::kPassed) return step;
  }
  return std::nullopt;
}

std::optional<Step> Search::relapse() const {
  for (auto above = tried_.upper_bound(lowest_pass().value_or(highest_)); above != tried_.end();
       ++above) {
    if (above->second == Outcome::kFailed) return above->first;
  }
  return std::nullopt;
}

/// Searches upwards, to the highest step that is not refused, and then downwards.
std::vector<Step> Search::look_for_a_pass() const {
  const auto top = std::find_if(tried_.rbegin(), tried_.rend(),
                                [](const auto& each) { return each.second == Outcome::kFailed; });
  if (top == tried_.rend() || top == tried_.rbegin()) {
    if (tried_.rbegin()->first < highest_) return {doubled(tried_.rbegin()->first)};
  } else if (const Step refused = std::prev(top)->first; top->first + 1 < refused) {
    return {middle(top->first, refused)};
  }
  if (tried_.begin()->first > lowest_) return {halved(tried_.begin()->first)};
  return {};
}

std::vector<Step> Search::look_around(Step passing) const {
  std::set<Step> untried;
  for (const Step step :
       {passing / 2, passing - passing / 4, passing - 3, passing - 2, passing + 1, passing + 2,
        passing + passing / 4, doubled(passing), doubled(doubled(passing))}) {
    if (step >= lowest_ && step <= highest_ && tried_.count(step) == 0) untried.insert(step);
  }
  if (untried.empty() && relapse()) return look_above_last_failure();
  return {untried.begin(), untried.end()};
}

/// Searches above the highest failure, until the three steps above that failure have been tried.
std::vector<Step> Search::look_above_last_failure() const {
  const auto last = std::find_if(tried_.rbegin(), tried_.rend(),
                                 [](const auto& each) { return each.second == Outcome::kFailed; });
  if (last == tried_.rbegin()) {
    const bool is_far_enough =
        last->first == highest_ || last->first / kFarthestFactor >= *lowest_pass();
    return is_far_enough ? std::vector<Step>() : std::vector{doubled(last->first)};
  }
  if (std::prev(last)->second != Outcome::kPassed) return {};
  const Step passing = std::prev(last)->first;
  if (last->first + 1 < passing) return {middle(last->first, passing)};
  std::vector<Step> untried;
  for (const Step step : {passing + 1, passing + 2}) {
    if (step <= highest_ && tried_.count(step) == 0) untried.push_back(step);
  }
  return untried;
}

Step Search::doubled(Step step) const {
  return std::min(highest_, step > 0 ? 2 * step : step < 0 ? step / 2 : 1);
}

Step Search::halved(Step step) const {
  return std::max(lowest_, step > 0 ? step / 2 : 2 * step - 1);
}

}  // namespace weft
