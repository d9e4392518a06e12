#include "round_robin.hpp"

#include <algorithm>

namespace weft::nccl {

void RoundRobin::add(const User& user) {
  if (user.each_ps == 0) return;
  busy_ps_ += user.slices * user.each_ps;
  const auto same = std::find_if(stages_.begin(), stages_.end(),
                                 [&](const User& other) { return other.stage == user.stage; });
  if (same == stages_.end()) return stages_.push_back({user});
  const double work_ps = same->slices * same->each_ps + user.slices * user.each_ps;
  same->each_ps += user.each_ps;
  same->slices = work_ps / same->each_ps;
  same->start_ps = std::min(same->start_ps, user.start_ps);
  same->min_ps = std::max(same->min_ps, user.min_ps);
  same->after_ps = std::max(same->after_ps, user.after_ps);
}

/// The length of a round changes only when a stage starts or ends.
double RoundRobin::solve() {
  std::vector<Stage*> waiting;
  for (Stage& stage : stages_) waiting.push_back(&stage);
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Stage* a, const Stage* b) { return a->start_ps > b->start_ps; });
  std::vector<Stage*> active;
  double round_ps = 0;
  double now_ps = 0;
  double end_ps = 0;
  const auto pace_ps = [&](const Stage* stage) { return std::max(round_ps, stage->min_ps); };
  const auto left_ps = [&](const Stage* stage) {
    return (stage->slices - stage->done) * pace_ps(stage);
  };
  // Another stage delays this one by at most one slice. It delays a first slice only by what it has
  // left, and a last slice only by what it has begun.
  const auto wait_ps = [&](const Stage* stage, bool is_first) {
    double sum_ps = 0;
    for (const Stage* other : active) {
      if (other != stage)
        sum_ps +=
            other->each_ps * std::min(1.0, is_first ? other->slices - other->done : other->done);
    }
    return round_ps < stage->min_ps ? 0 : sum_ps;
  };
  while (!waiting.empty() || !active.empty()) {
    const auto first =
        std::min_element(active.begin(), active.end(),
                         [&](const Stage* a, const Stage* b) { return left_ps(a) < left_ps(b); });
    const bool ends = first != active.end() &&
                      (waiting.empty() || now_ps + left_ps(*first) <= waiting.back()->start_ps);
    const double passed_ps = ends ? left_ps(*first) : waiting.back()->start_ps - now_ps;
    for (Stage* stage : active) stage->done += passed_ps / pace_ps(stage);
    now_ps += passed_ps;
    Stage* const stage = ends ? *first : waiting.back();
    if (ends) {
      end_ps = std::max(end_ps, now_ps - pace_ps(stage) + round_ps + stage->after_ps);
      stage->waits.last_ps = wait_ps(stage, false);
      round_ps -= stage->each_ps;
      active.erase(first);
    } else {
      round_ps += stage->each_ps;
      stage->waits.first_ps = wait_ps(stage, true);
      active.push_back(stage);
      waiting.pop_back();
    }
  }
  return end_ps;
}

RoundRobin::Waits RoundRobin::waits_of(std::int64_t stage) const {
  const auto same = std::find_if(stages_.begin(), stages_.end(),
                                 [&](const User& other) { return other.stage == stage; });
  return same == stages_.end() ? Waits{} : same->waits;
}

}  // namespace weft::nccl
