#include <algorithm>

#include <weft/optimize/front_search.hpp>

#include "design_proposer.hpp"

namespace weft {
namespace {

constexpr int kFirstDesignsPerKey = 6;

/// The default number of runs: a tenth of the designs, but at least enough to learn from, and few
/// enough to wait for.
int usual_runs(const KeyScales& scales) {
  return static_cast<int>(std::clamp(count_designs(scales) / 10, 60.0, 300.0));
}

Costs summed_costs(const std::vector<Observation>& runs, std::size_t count) {
  Costs sums(runs.front().costs.size());
  for (std::size_t run = 0; run < count; ++run) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += runs[run].costs[i];
  }
  return sums;
}

}  // namespace

bool FrontSearch::Tried::has_failed_later() const {
  return std::any_of(fresh.begin(), fresh.end(),
                     [](const Observation& run) { return !run.passes; });
}

FrontSearch::FrontSearch(KeyScales scales, std::size_t objectives, const Plan& plan)
    : scales_(std::move(scales)),
      objectives_(objectives),
      plan_(plan),
      max_runs_(plan.runs.value_or(usual_runs(scales_))) {}

bool FrontSearch::has_tried_all() const {
  return has_run_out_ || static_cast<double>(tried_.size()) == count_designs(scales_);
}

std::vector<std::size_t> FrontSearch::front() const {
  std::vector<std::size_t> passed;
  for (std::size_t i = 0; i < tried_.size(); ++i) {
    if (tried_[i].first.passes && !tried_[i].has_failed_later()) passed.push_back(i);
  }
  std::stable_sort(passed.begin(), passed.end(), [&](std::size_t a, std::size_t b) {
    return tried_[a].first.costs < tried_[b].first.costs;
  });
  std::vector<std::size_t> front;
  for (const std::size_t design : passed) {
    const auto is_its_match = [&](std::size_t other) {
      return is_as_good(tried_[other].first.costs, tried_[design].first.costs);
    };
    if (std::none_of(front.begin(), front.end(), is_its_match)) front.push_back(design);
  }
  return front;
}

std::optional<std::size_t> FrontSearch::beaten_by(std::size_t design) const {
  for (const std::size_t other : front()) {
    const std::size_t seeds = std::min(tried_[design].fresh.size(), tried_[other].fresh.size());
    if (seeds == 0) continue;
    const Costs own = summed_costs(tried_[design].fresh, seeds);
    const Costs others = summed_costs(tried_[other].fresh, seeds);
    if (others != own && is_as_good(others, own)) return other;
  }
  return std::nullopt;
}

/// The runs reserved for designs that may replace those that fail with a new seed.
int FrontSearch::spare_runs() const {
  const auto is_near_miss = [](const Tried& each) {
    return each.has_failed_later() || (!each.first.passes && !each.first.costs.empty());
  };
  if (std::none_of(tried_.begin(), tried_.end(), is_near_miss)) return 0;
  return std::min(2 + static_cast<int>(front().size()) / 8, max_runs_ / 20);
}

/// The runs reserved for confirming the front. A large front gets fewer seeds per design, since
/// every confirming run is taken from the search.
int FrontSearch::runs_to_keep() const {
  const int designs = static_cast<int>(front().size());
  if (plan_.fresh_seeds) return (designs + spare_runs()) * *plan_.fresh_seeds;
  const int seeds = std::clamp(max_runs_ * 3 / 20 / std::max(designs, 1), 1, kUsualFreshSeeds);
  return spare_runs() + designs * seeds;
}

void FrontSearch::try_out(const std::vector<Design>& designs, const Observe& observe) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < designs.size(); ++i) runs.push_back({tried_.size() + i, 0});
  const std::vector<Observation> observations = observe(designs, runs);
  for (std::size_t i = 0; i < designs.size(); ++i) tried_.push_back({designs[i], observations[i]});
  runs_ += static_cast<int>(runs.size());
}

/// Runs one more seed for the designs of the front that have had the fewest seeds. A design that
/// has replaced a failed one is therefore run first. After the first seed, either all those designs
/// get the next seed or none does, since means over different seeds cannot be compared. Returns
/// false if it ran nothing.
bool FrontSearch::confirm(const Observe& observe) {
  const std::vector<std::size_t> members = front();
  std::vector<Run> runs;
  for (int had = 0; had < plan_.fresh_seeds.value_or(kUsualFreshSeeds) && runs.empty(); ++had) {
    const int room = max_runs_ - runs_ - (had > 0 && !plan_.fresh_seeds ? spare_runs() : 0);
    for (const std::size_t member : members) {
      if (static_cast<int>(tried_[member].fresh.size()) == had) runs.push_back({member, had + 1});
    }
    if (runs.empty() || static_cast<int>(runs.size()) <= room) continue;
    if (had > 0 || room <= 0) return false;
    runs.resize(static_cast<std::size_t>(room));
  }
  if (runs.empty()) return false;
  std::vector<Design> designs;
  designs.reserve(runs.size());
  for (const Run& each : runs) designs.push_back(tried_[each.design].design);
  const std::vector<Observation> observations = observe(designs, runs);
  for (std::size_t i = 0; i < runs.size(); ++i)
    tried_[runs[i].design].fresh.push_back(observations[i]);
  runs_ += static_cast<int>(runs.size());
  return true;
}

void FrontSearch::run(const Observe& observe, const Canonical& canonical) {
  DesignProposer proposer(scales_, objectives_, plan_.seed, canonical);
  // Each new design may join the front, and will then need confirming runs too.
  const int runs_per_design = 1 + plan_.fresh_seeds.value_or(1);
  const int wanted = std::max(kFirstDesignsPerKey * static_cast<int>(scales_.size()), plan_.batch);
  const int first_designs = std::min(wanted, max_runs_ / std::max(runs_per_design, 3));
  try_out(proposer.spread(static_cast<std::size_t>(std::max(first_designs, 1))), observe);
  while (true) {
    const int room = (max_runs_ - runs_ - runs_to_keep()) / runs_per_design;
    if (room <= 0) break;
    const std::vector<Design> designs =
        proposer.promising(static_cast<std::size_t>(std::min(room, plan_.batch)), tried_, front());
    has_run_out_ = designs.empty();
    if (has_run_out_) break;
    try_out(designs, observe);
  }
  while (confirm(observe)) {
  }
}

}  // namespace weft
