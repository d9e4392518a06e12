#include "design_proposer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

namespace weft {
namespace {

/// If the space has no more designs than this, every design is a candidate in each round.
constexpr int kMaxCandidates = 3000;
/// The time to fit a model grows with the cube of the number of runs that it learns from.
constexpr std::size_t kMaxTrainingRuns = 300;
/// In the model of passing, the distance from 0 of a run that only just passed or failed.
constexpr double kMinPassScore = 0.3;

/// Stretches the costs near the best and squeezes the rest, so that a few runs that collapsed do
/// not hide the differences between good ones.
class CostWarp {
 public:
  explicit CostWarp(std::vector<double> costs) {
    std::sort(costs.begin(), costs.end());
    best_ = costs.front();
    const auto worse = std::upper_bound(costs.begin(), costs.end(), best_);
    if (worse != costs.end()) unit_ = worse[(costs.end() - worse) / 4] - best_;
  }

  double operator()(double cost) const { return std::asinh((cost - best_) / unit_); }

 private:
  double best_ = 0;
  double unit_ = 1;
};

/// The share of `figures` that are below `figure`. An equal value counts as half.
double share_below(double figure, const std::vector<double>& figures) {
  double below = 0;
  for (const double other : figures) below += other < figure ? 1 : other == figure ? 0.5 : 0;
  return below / static_cast<double>(figures.size());
}

double separation(const KeyScales& scales, const Design& first, const Design& second) {
  double sum = 0;
  for (std::size_t key = 0; key < scales.size(); ++key) {
    const KeyScale& scale = scales[key];
    if (first[key] == second[key]) continue;
    sum += scale.is_ordered
               ? std::sqrt(std::abs(scale.place_of(first[key]) - scale.place_of(second[key])))
               : 1;
  }
  return sum;
}

template <class Designs>
double separation_from_all(const KeyScales& scales, const Design& design, const Designs& others) {
  double nearest = std::numeric_limits<double>::infinity();
  for (const Design& other : others) nearest = std::min(nearest, separation(scales, design, other));
  return nearest;
}

/// The indices of the `count` designs with the greatest gain. Each gain allows for the designs
/// already in the batch.
std::vector<std::size_t> best_batch(std::size_t count, OpenRegion& region,
                                    const std::vector<OpenRegion::Chances>& chances,
                                    const std::vector<double>& chances_to_pass) {
  const auto gain_of = [&](std::size_t i) { return region.gain(chances[i], chances_to_pass[i]); };
  std::priority_queue<std::pair<double, std::size_t>> queue;
  for (std::size_t i = 0; i < chances.size(); ++i) queue.emplace(gain_of(i), i);
  std::vector<std::size_t> batch;
  while (batch.size() < count && !queue.empty()) {
    const std::size_t best = queue.top().second;
    queue.pop();
    // Gains can only fall. So if this updated gain still beats the others' old gains, it beats
    // their updated gains too.
    if (const double gain = gain_of(best); !queue.empty() && gain < queue.top().first) {
      queue.emplace(gain, best);
      continue;
    }
    region.claim(chances[best], chances_to_pass[best]);
    batch.push_back(best);
  }
  return batch;
}

}  // namespace

DesignProposer::DesignProposer(KeyScales scales, std::size_t objectives, std::uint64_t seed,
                               FrontSearch::Canonical canonical)
    : scales_(std::move(scales)),
      canonical_(std::move(canonical)),
      random_(seed, "optimize"),
      cost_models_(objectives, GaussianProcess(scales_)),
      pass_model_(scales_) {}

Places DesignProposer::places_of(const Design& design) const {
  Places places;
  for (std::size_t key = 0; key < design.size(); ++key)
    places.push_back(scales_[key].place_of(design[key]));
  return places;
}

Design DesignProposer::random_design() {
  Design design;
  for (const KeyScale& scale : scales_) {
    // The margin gives each end of a range its fair probability, and more in a fine range, because
    // an optimum is often at an end.
    const double margin = std::max(0.05, 0.5 / std::max(static_cast<double>(scale.count - 1), 1.0));
    design.push_back(scale.value_near((1 + 2 * margin) * random_.fraction() - margin));
  }
  return design;
}

/// Changes one key or more, each to any value or by a distance of any order of magnitude.
Design DesignProposer::mutated(Design design) {
  do {
    const std::size_t key = random_.below(scales_.size());
    const KeyScale& scale = scales_[key];
    const std::int64_t way = random_.chance(0.5) ? 1 : -1;
    const double shift = static_cast<double>(way) * std::exp2(-9 * random_.fraction());
    std::int64_t value = scale.is_ordered ? scale.value_near(scale.place_of(design[key]) + shift)
                                          : random_design()[key];
    if (value == design[key]) value = std::clamp<std::int64_t>(value + way, 0, scale.count - 1);
    design[key] = value;
  } while (random_.chance(0.5));
  return design;
}

/// Returns the candidates in a random order, which breaks ties.
std::vector<Design> DesignProposer::candidates(const std::vector<Design>& parents) {
  std::set<Design> found;
  // List every design if few are left, since random draws might miss them all.
  if (count_designs(scales_) <= static_cast<double>(kMaxCandidates + 2 * proposed_.size())) {
    for (Design design(scales_.size()); found.insert(design).second;) {
      for (std::size_t key = 0; key < design.size() && ++design[key] == scales_[key].count; ++key)
        design[key] = 0;
    }
  } else {
    for (int i = 0; i < kMaxCandidates; ++i) {
      found.insert(parents.empty() || i % 3 == 0 ? random_design()
                                                 : mutated(parents[random_.below(parents.size())]));
    }
  }
  std::set<Design> distinct;
  for (const Design& design : found) distinct.insert(canonical_ ? canonical_(design) : design);
  std::vector<Design> designs;
  for (const Design& design : distinct) {
    if (proposed_.count(design) != 0) continue;
    designs.push_back(design);
    std::swap(designs.back(), designs[random_.below(designs.size())]);
  }
  return designs;
}

std::vector<Design> DesignProposer::spread(std::size_t count) {
  const std::vector<Design> designs = candidates({});
  std::vector<double> gaps;
  gaps.reserve(designs.size());
  for (const Design& design : designs)
    gaps.push_back(separation_from_all(scales_, design, proposed_));
  std::vector<Design> batch;
  while (batch.size() < std::min(count, designs.size())) {
    batch.push_back(designs[std::max_element(gaps.begin(), gaps.end()) - gaps.begin()]);
    proposed_.insert(batch.back());
    for (std::size_t i = 0; i < designs.size(); ++i)
      gaps[i] = std::min(gaps[i], separation(scales_, designs[i], batch.back()));
  }
  return batch;
}

/// The runs from which the models learn. In a short search these are all the runs. In a long search
/// they are the first runs and those nearest the front or, while there is no front, those nearest
/// to passing.
std::vector<const DesignProposer::Tried*> DesignProposer::training_runs(
    const std::vector<Tried>& tried, const std::vector<Design>& parents) const {
  std::vector<std::pair<double, const Tried*>> ranked;
  for (const Tried& each : tried) {
    const double gap =
        parents.empty() ? each.first.excess : separation_from_all(scales_, each.design, parents);
    ranked.emplace_back(ranked.size() < kMaxTrainingRuns / 4 ? std::min(gap, 1e-9) : gap, &each);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<const Tried*> chosen;
  for (std::size_t i = 0; i < std::min(ranked.size(), kMaxTrainingRuns); ++i)
    chosen.push_back(ranked[i].second);
  return chosen;
}

/// The model predicts a score that is negative for a pass and positive for a failure, and that is
/// further from 0 the further a run is from its bounds. So it can find the boundary of the passing
/// region even from runs on only one side.
std::vector<double> DesignProposer::chances_to_pass(const std::vector<const Tried*>& training_runs,
                                                    const std::vector<Design>& designs) {
  std::vector<double> chances(designs.size(), 1);
  std::array<std::vector<double>, 2> distances;  // for the failed runs, and for the passed runs
  for (const Tried* each : training_runs)
    distances.at(each->first.passes).push_back(std::abs(each->first.excess));
  if (distances[0].empty()) return chances;
  std::vector<Places> places;
  std::vector<double> figures;
  for (const Tried* each : training_runs) {
    const auto& [passes, costs, excess] = each->first;
    places.push_back(places_of(each->design));
    figures.push_back((passes ? -1 : 1) *
                      (kMinPassScore + share_below(std::abs(excess), distances.at(passes))));
  }
  pass_model_.fit(places, figures);
  for (std::size_t i = 0; i < designs.size(); ++i)
    chances[i] = pass_model_.forecast(places_of(designs[i])).chance_below(0);
  return chances;
}

/// For each design, the probability that its cost is below each of the region's levels.
std::vector<OpenRegion::Chances> DesignProposer::chances_of_costs(
    const std::vector<const Tried*>& training_runs, const std::vector<Design>& designs,
    const OpenRegion& region) {
  std::vector<OpenRegion::Chances> chances(designs.size());
  for (std::size_t objective = 0; objective < cost_models_.size(); ++objective) {
    std::vector<Places> places;
    std::vector<double> figures;
    for (const Tried* each : training_runs) {
      if (each->first.costs.empty()) continue;
      places.push_back(places_of(each->design));
      figures.push_back(each->first.costs[objective]);
    }
    const CostWarp warp(figures);
    std::transform(figures.begin(), figures.end(), figures.begin(), warp);
    cost_models_[objective].fit(places, figures);
    OpenRegion::Levels levels = region.levels(objective);
    std::transform(levels.begin(), levels.end(), levels.begin(), warp);
    for (std::size_t i = 0; i < designs.size(); ++i) {
      const auto forecast = cost_models_[objective].forecast(places_of(designs[i]));
      std::transform(levels.begin(), levels.end(), chances[i].emplace_back().begin(),
                     [&](double level) { return forecast.chance_below(level); });
    }
  }
  return chances;
}

std::vector<Design> DesignProposer::promising(std::size_t count, const std::vector<Tried>& tried,
                                              const std::vector<std::size_t>& front) {
  std::vector<Design> parents;
  std::vector<Costs> front_costs;
  for (const std::size_t i : front) {
    parents.push_back(tried[i].design);
    front_costs.push_back(tried[i].first.costs);
  }
  const std::vector<Design> designs = candidates(parents);
  const std::vector<const Tried*> known = training_runs(tried, parents);
  const std::vector<double> to_pass = chances_to_pass(known, designs);
  std::vector<std::size_t> chosen;
  if (front.empty()) {
    // Until a design passes, half of the batch are the designs most likely to pass, and the rest
    // explore.
    chosen.resize(designs.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    std::stable_sort(chosen.begin(), chosen.end(),
                     [&](std::size_t a, std::size_t b) { return to_pass[a] > to_pass[b]; });
    chosen.resize(std::min((count + 1) / 2, chosen.size()));
  } else {
    std::vector<Costs> passed;
    for (const Tried& each : tried) {
      if (each.first.passes) passed.push_back(each.first.costs);
    }
    OpenRegion region(front_costs, passed, random_);
    chosen = best_batch(count, region, chances_of_costs(known, designs, region), to_pass);
  }
  std::vector<Design> batch;
  for (const std::size_t i : chosen) proposed_.insert(batch.emplace_back(designs[i]));
  if (batch.size() < count) {
    for (Design& design : spread(count - batch.size())) batch.push_back(std::move(design));
  }
  return batch;
}

}  // namespace weft
