#include "round_robin.hpp"

#include <algorithm>

namespace weft::nccl {

void RoundRobin::add(const User& user) {
  if (user.each_ps == 0) return;
  busy_ps_ += user.slices * user.each_ps;
  const auto same = std::find_if(stages_.begin(), stages_.end(),
                                 [&](const User& other) { return other.stage == user.stage; });
  if (same == stages_.end()) return stages_.push_back(user);
  const double work_ps = same->slices * same->each_ps + user.slices * user.each_ps;
  same->each_ps += user.each_ps;
  same->slices = work_ps / same->each_ps;
  same->start_ps = std::min(same->start_ps, user.start_ps);
  same->least_ps = std::max(same->least_ps, user.least_ps);
  same->after_ps = std::max(same->after_ps, user.after_ps);
}

/// The length of a round changes only when a stage starts or ends.
double RoundRobin::end_ps() const {
  std::vector<User> left = stages_;
  double end_ps = 0;
  for (double now_ps = 0; !left.empty();) {
    double round_ps = 0;
    for (const User& user : left) round_ps += user.start_ps <= now_ps ? user.each_ps : 0;
    const auto pace_ps = [&](const User& user) { return std::max(round_ps, user.least_ps); };
    const auto next_ps = [&](const User& user) {
      return user.start_ps <= now_ps ? now_ps + user.slices * pace_ps(user) : user.start_ps;
    };
    const auto first =
        std::min_element(left.begin(), left.end(),
                         [&](const User& a, const User& b) { return next_ps(a) < next_ps(b); });
    const double then_ps = next_ps(*first);
    for (User& user : left) {
      if (user.start_ps <= now_ps) user.slices -= (then_ps - now_ps) / pace_ps(user);
    }
    if (first->start_ps <= now_ps) {
      end_ps = std::max(end_ps, then_ps - pace_ps(*first) + round_ps + first->after_ps);
      left.erase(first);
    }
    now_ps = std::max(now_ps, then_ps);
  }
  return end_ps;
}

}  // namespace weft::nccl
