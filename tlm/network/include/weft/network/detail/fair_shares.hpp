#pragma once

#include <array>
#include <limits>
#include <vector>

#include <weft/base/pool.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// Max-min sharing: no claim's rate could rise without lowering one that is no higher. A resource
/// that has lanes is first divided among those that want it, by their weights.
///
/// `solve` starts from the claims that a change touches, holds all others at their rates, and takes
/// in one of those only if the result is unfair to it or by it. So its cost follows the change.
class FairShares {
 public:
  using ResourceId = std::uint32_t;
  using ClaimId = Slot;
  using LaneWeights = std::array<double, kServiceLevels>;

  static constexpr ResourceId kNoResource = ~ResourceId{0};
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  /// What a claim takes of a resource for each unit of its rate.
  struct Use {
    ResourceId resource;
    double amount;
  };

  /// They are numbered from 0. The weights must outlive it.
  ResourceId add_resource(double capacity, const LaneWeights* weights = nullptr);
  void set_capacity(ResourceId id, double capacity);
  /// Keeps so much of its capacity from the claims, but never more than half.
  void set_aside(ResourceId id, double amount);
  /// Only while it has no claims.
  void set_weights(ResourceId id, const LaneWeights* weights) { resources_[id].weights = weights; }

  /// The uses name no resource twice, and must last until the claim is removed. It needs some, or a
  /// limit. The number of one that has been removed is used again.
  ClaimId add(const std::vector<Use>& uses, Lane lane = 0, double limit = kNoLimit);
  void remove(ClaimId id);

  /// Brings the rates up to date. Returns the claims whose rates it has worked out.
  const std::vector<ClaimId>& solve();
  /// Those whose loads the last `solve`, or the changes before it, may have moved.
  const std::vector<ResourceId>& touched() const { return touched_; }

  double rate(ClaimId id) const { return claims_[id].rate; }
  /// kNoResource for a claim that is at its limit.
  ResourceId bottleneck(ClaimId id) const { return claims_[id].bottleneck; }

  std::size_t resource_count() const { return resources_.size(); }
  double capacity(ResourceId id) const { return resources_[id].capacity; }
  /// Its capacity, less what is set aside.
  double room(ResourceId id) const { return resources_[id].room; }
  double load(ResourceId id) const { return resources_[id].load; }
  bool is_full(ResourceId id) const { return load(id) >= room(id) * (1 - kTolerance); }

  std::size_t user_count(ResourceId id) const { return resources_[id].users.size(); }
  /// Calls `visit(claim, amount)` for each that uses a resource.
  template <class Visit>
  void for_each_user(ResourceId id, Visit visit) const {
    for (const User& user : resources_[id].users)
      visit(user.claim, (*claims_[user.claim].uses)[user.use].amount);
  }

 private:
  /// Rates that differ by less than this share are equal.
  static constexpr double kTolerance = 1e-9;

  struct User {
    ClaimId claim;
    std::uint32_t use;
  };

  struct SharedResource {
    double capacity;
    const LaneWeights* weights;
    double room = capacity;
    double aside = 0;
    double load = 0;
    std::vector<User> users{};
    std::uint32_t held = 0;  ///< the claims whose bottleneck it is
    // While solving.
    std::uint32_t open_users = 0;
    std::uint32_t first_budget = 0;
    LaneMask open_lanes = 0;
    bool is_touched = false;
  };

  struct Claim {
    const std::vector<Use>* uses = nullptr;  ///< null once it is removed
    std::vector<std::uint32_t> places;       ///< among the users of each
    double limit = 0;
    double rate = 0;
    ResourceId bottleneck = kNoResource;
    Lane lane = 0;
    bool is_open = false;  ///< its rate is being worked out
    bool is_rising = false;
    Slot next = kNoSlot;
  };

  /// A lane's part of a resource, or all of one on which a single lane is open.
  struct Budget {
    ResourceId resource;
    Lane lane;
    std::uint32_t rising = 0;
    double left = 0;
    double demand = 0;  ///< for each unit that the rising claims gain
    double given = 0;
  };

  /// The gain at which a budget runs out, or a claim reaches its limit.
  struct Ceiling {
    double gain;
    std::uint32_t index;
    bool is_of_claim;

    bool operator<(const Ceiling& other) const { return gain > other.gain; }
  };

  void touch(ResourceId id);
  void open(ClaimId id);
  void take_back(Claim& claim);
  void hold_at(Claim& claim, ResourceId id);
  bool open_wronged_users(ResourceId id);

  void fill();
  bool make_budgets();
  bool start_rising();
  void divide_among_lanes(const SharedResource& resource);
  void raise();
  void stop_rising(Claim& claim, double gain, ResourceId bottleneck);
  Budget& budget_of(ResourceId id, Lane lane);

  std::vector<SharedResource> resources_;
  Pool<Claim> claims_;
  std::vector<ClaimId> added_;
  std::vector<ResourceId> changed_;
  // While solving.
  std::vector<ClaimId> open_;
  std::vector<ResourceId> touched_;
  std::vector<Budget> budgets_;
  std::vector<Ceiling> ceilings_;
};

}  // namespace weft
