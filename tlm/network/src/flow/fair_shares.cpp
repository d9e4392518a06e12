#include <algorithm>

#include <weft/network/detail/fair_shares.hpp>

namespace weft {
namespace {

/// Each round offers the lanes what other lanes have left over. Most of that is taken in the first
/// few rounds.
constexpr int kMaxRounds = 24;

/// A claim keeps its rate if that is fair to within this share. This stops a small change from
/// rippling through the fabric.
constexpr double kMinUnfairness = 1e-3;

bool has_several(LaneMask lanes) { return without_lowest(lanes) != 0; }

}  // namespace

FairShares::ResourceId FairShares::add_resource(double capacity, const LaneWeights* weights) {
  resources_.push_back({capacity, weights});
  return static_cast<ResourceId>(resources_.size() - 1);
}

void FairShares::set_capacity(ResourceId id, double capacity) {
  resources_[id].capacity = capacity;
  set_aside(id, resources_[id].aside);
}

void FairShares::set_aside(ResourceId id, double amount) {
  SharedResource& resource = resources_[id];
  resource.aside = amount;
  const double room = resource.capacity - std::min(amount, resource.capacity / 2);
  if (std::exchange(resource.room, room) != room) changed_.push_back(id);
}

FairShares::ClaimId FairShares::add(const std::vector<Use>& uses, Lane lane, double limit) {
  const ClaimId id = claims_.add();
  Claim& claim = claims_[id];
  claim.uses = &uses;
  claim.lane = lane;
  claim.limit = limit;
  claim.places.clear();
  for (const Use& use : uses) {
    std::vector<User>& users = resources_[use.resource].users;
    users.push_back({id, static_cast<std::uint32_t>(claim.places.size())});
    claim.places.push_back(static_cast<std::uint32_t>(users.size() - 1));
  }
  added_.push_back(id);
  return id;
}

void FairShares::remove(ClaimId id) {
  Claim& claim = claims_[id];
  take_back(claim);
  for (std::size_t index = 0; index < claim.places.size(); ++index) {
    const ResourceId used = (*claim.uses)[index].resource;
    SharedResource& resource = resources_[used];
    const User moved = resource.users[claim.places[index]] = resource.users.back();
    claims_[moved.claim].places[moved.use] = claim.places[index];
    resource.users.pop_back();
    if (resource.users.empty()) resource.load = 0;  // discards rounding errors
    changed_.push_back(used);
  }
  claim.uses = nullptr;
  claims_.remove(id);
}

// Choosing the claims to open.

const std::vector<FairShares::ClaimId>& FairShares::solve() {
  open_.clear();
  touched_.clear();
  for (const ResourceId id : changed_) touch(id);
  for (const ClaimId id : added_) {
    if (claims_[id].uses != nullptr) open(id);
  }
  for (bool has_grown = true; has_grown;) {
    fill();
    has_grown = false;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t index = 0, count = touched_.size(); index < count; ++index)
      has_grown = open_unfairly_served(touched_[index]) || has_grown;
  }
  for (const ClaimId id : open_) claims_[id].is_open = false;
  for (const ResourceId id : touched_) {
    SharedResource& resource = resources_[id];
    resource.is_touched = false;
    resource.open_users = resource.open_lanes = 0;
  }
  added_.clear();
  changed_.clear();
  return open_;
}

void FairShares::touch(ResourceId id) {
  if (!std::exchange(resources_[id].is_touched, true)) touched_.push_back(id);
}

void FairShares::open(ClaimId id) {
  Claim& claim = claims_[id];
  if (std::exchange(claim.is_open, true)) return;
  open_.push_back(id);
  for (const Use& use : *claim.uses) {
    touch(use.resource);
    SharedResource& resource = resources_[use.resource];
    ++resource.open_users;
    resource.open_lanes |= lane_bit(resource.weights != nullptr ? claim.lane : 0);
  }
}

void FairShares::take_back(Claim& claim) {
  hold_at(claim, kNoResource);
  if (claim.rate == 0) return;
  for (const Use& use : *claim.uses) resources_[use.resource].load -= use.amount * claim.rate;
  claim.rate = 0;
}

void FairShares::hold_at(Claim& claim, ResourceId id) {
  if (claim.bottleneck != kNoResource) --resources_[claim.bottleneck].held;
  if (id != kNoResource) ++resources_[id].held;
  claim.bottleneck = id;
}

/// Opens the claims on a resource whose rates are now unfair, and returns true if there were any.
///
/// The rates are fair if every claim has the highest rate on some resource that is full. If that
/// holds on every resource that the open claims touch, it holds everywhere. Rates in different
/// lanes cannot be compared, so a resource with several lanes opens all its claims.
bool FairShares::open_unfairly_served(ResourceId id) {
  const SharedResource& resource = resources_[id];
  const bool is_over = resource.load > resource.room * (1 + kTolerance);
  if (resource.open_users == resource.users.size() || (resource.held == 0 && !is_over))
    return false;
  double highest = 0;
  double lowest_held = kNoLimit;
  double held_load = 0;
  LaneMask lanes = 0;
  for (const User& user : resource.users) {
    const Claim& claim = claims_[user.claim];
    highest = std::max(highest, claim.rate);
    lanes |= lane_bit(claim.lane);
    if (claim.bottleneck != id) continue;
    lowest_held = std::min(lowest_held, claim.rate);
    held_load += claim.rate * (*claim.uses)[user.use].amount;
  }
  const bool opens_all = is_over || (resource.weights != nullptr && has_several(lanes));
  const std::size_t before = open_.size();
  for (const User& user : resource.users) {
    const Claim& claim = claims_[user.claim];
    const bool could_rise =
        claim.bottleneck == id && ((resource.room - resource.load) > held_load * kMinUnfairness ||
                                   highest > claim.rate * (1 + kMinUnfairness));
    if (opens_all || could_rise || claim.rate > lowest_held * (1 + kMinUnfairness))
      open(user.claim);
  }
  return open_.size() > before;
}

// Computing the rates of the open claims.

/// Raises the rates of the open claims together from 0. Each claim stops when a resource that it
/// uses runs out. A lane whose claims are stopped elsewhere leaves some of its budget, so with
/// several lanes there are further rounds.
void FairShares::fill() {
  for (const ClaimId id : open_) take_back(claims_[id]);
  const int rounds = make_budgets() ? kMaxRounds : 1;
  for (int round = 0; round < rounds && start_rising(); ++round) raise();
}

/// Returns true if some resource has several budgets.
bool FairShares::make_budgets() {
  budgets_.clear();
  bool has_lanes = false;
  for (const ResourceId id : touched_) {
    SharedResource& resource = resources_[id];
    resource.first_budget = static_cast<std::uint32_t>(budgets_.size());
    for (LaneMask rest = resource.open_lanes; rest != 0; rest = without_lowest(rest))
      budgets_.push_back({id, lowest_lane(rest)});
    has_lanes = has_lanes || has_several(resource.open_lanes);
  }
  return has_lanes;
}

FairShares::Budget& FairShares::budget_of(ResourceId id, Lane lane) {
  Budget* budget = &budgets_[resources_[id].first_budget];
  if (!has_several(resources_[id].open_lanes)) return *budget;
  while (budget->lane != lane) ++budget;
  return *budget;
}

/// Marks the open claims that can still rise, and finds their ceilings. Returns false if there are
/// none.
bool FairShares::start_rising() {
  ceilings_.clear();
  for (const ClaimId id : open_) {
    Claim& claim = claims_[id];
    if (claim.rate >= claim.limit * (1 - kTolerance)) continue;
    const auto full = std::find_if(claim.uses->begin(), claim.uses->end(),
                                   [this](const Use& use) { return is_full(use.resource); });
    if (full != claim.uses->end()) {
      if (claim.bottleneck == kNoResource || !is_full(claim.bottleneck))
        hold_at(claim, full->resource);
      continue;
    }
    claim.is_rising = true;
    if (claim.limit != kNoLimit) ceilings_.push_back({claim.limit - claim.rate, id, true});
    for (const Use& use : *claim.uses) {
      Budget& budget = budget_of(use.resource, claim.lane);
      budget.demand = budget.rising++ == 0 ? use.amount : budget.demand + use.amount;
    }
  }
  for (std::uint32_t index = 0; index < budgets_.size(); ++index) {
    Budget& budget = budgets_[index];
    const SharedResource& resource = resources_[budget.resource];
    if (!has_several(resource.open_lanes)) {
      budget.left = resource.room - resource.load;
    } else if (index == resource.first_budget) {
      divide_among_lanes(resource);
    }
    if (budget.rising > 0) ceilings_.push_back({budget.left / budget.demand, index, false});
  }
  return !ceilings_.empty();
}

/// Divides the spare capacity so that the rising lanes come as near as possible to the ratio of
/// their weights. A lane that already has more than its part gets nothing.
void FairShares::divide_among_lanes(const SharedResource& resource) {
  const auto first = budgets_.begin() + resource.first_budget;
  const auto last = first + __builtin_popcount(resource.open_lanes);
  const LaneWeights& weights = *resource.weights;
  LaneMask takers = 0;
  for (auto budget = first; budget != last; ++budget)
    takers |= budget->rising > 0 ? lane_bit(budget->lane) : LaneMask{0};
  for (LaneMask before = 0; std::exchange(before, takers) != takers;) {
    double amount = resource.room - resource.load;
    double weight = 0;
    for (auto budget = first; budget != last; ++budget) {
      if (!has_lane(before, budget->lane)) continue;
      amount += budget->given;
      weight += weights[budget->lane];
    }
    for (auto budget = first; budget != last; ++budget) {
      const double due = has_lane(before, budget->lane) ? weights[budget->lane] / weight : 0;
      budget->left = std::max(0.0, amount * due - budget->given);
      if (budget->left == 0) takers = without(takers, lane_bit(budget->lane));
    }
  }
}

/// Stops the rising claims in the order of their ceilings. A budget's ceiling can only go up as
/// claims stop, so it is updated only when it reaches the top of the heap.
void FairShares::raise() {
  std::make_heap(ceilings_.begin(), ceilings_.end());
  auto rising = std::count_if(open_.begin(), open_.end(),
                              [this](ClaimId id) { return claims_[id].is_rising; });
  const auto stop = [&](Claim& claim, double gain, ResourceId bottleneck) {
    if (!claim.is_rising) return;
    stop_rising(claim, gain, bottleneck);
    --rising;
  };
  while (rising > 0) {
    std::pop_heap(ceilings_.begin(), ceilings_.end());
    const Ceiling lowest = ceilings_.back();
    ceilings_.pop_back();
    if (lowest.is_of_claim) {
      stop(claims_[lowest.index], lowest.gain, kNoResource);
      continue;
    }
    const Budget& budget = budgets_[lowest.index];
    if (budget.rising == 0) continue;
    const double gain = std::max(lowest.gain, budget.left / budget.demand);
    if (gain > lowest.gain * (1 + kTolerance / 16)) {
      ceilings_.push_back({gain, lowest.index, false});
      std::push_heap(ceilings_.begin(), ceilings_.end());
      continue;
    }
    const SharedResource& resource = resources_[budget.resource];
    for (const User& user : resource.users) {
      Claim& claim = claims_[user.claim];
      if (!has_several(resource.open_lanes) || claim.lane == budget.lane)
        stop(claim, gain, budget.resource);
    }
  }
}

void FairShares::stop_rising(Claim& claim, double gain, ResourceId bottleneck) {
  claim.is_rising = false;
  claim.rate += gain;
  hold_at(claim, bottleneck);
  for (const Use& use : *claim.uses) {
    Budget& budget = budget_of(use.resource, claim.lane);
    const double taken = use.amount * gain;
    --budget.rising;
    budget.demand = std::max(budget.demand - use.amount, std::numeric_limits<double>::min());
    budget.left -= taken;
    budget.given += taken;
    resources_[use.resource].load += taken;
  }
}

}  // namespace weft
