#pragma once

#include <array>
#include <limits>
#include <vector>

#include <weft/base/pool.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// Computes max-min fair rates for claims that share resources. A claim is a flow's demand on some
/// resources. The rates are fair when no rate could rise without lowering a rate that is no higher.
/// A resource that has lanes is first divided, by weight, among the lanes that want it.
///
/// `solve` is incremental. It opens the claims that a change touches, which means that it computes
/// their rates again. Every other claim keeps its rate, and is opened only if the result leaves
/// that rate unfairly low or high. So the cost depends on the size of the change.
class FairShares {
 public:
  using ResourceId = std::uint32_t;
  using ClaimId = Slot;
  using LaneWeights = std::array<double, kServiceLevels>;

  static constexpr ResourceId kNoResource = ~ResourceId{0};
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  /// The amount of a resource that a claim takes per unit of its rate.
  struct Use {
    ResourceId resource;
    double amount;
  };

  /// Adds a resource. Resources are numbered from 0. The weights must outlive this object.
  ResourceId add_resource(double capacity, const LaneWeights* weights = nullptr);
  void set_capacity(ResourceId id, double capacity);
  /// Keeps `amount` of a resource's capacity from the claims, but never more than half of the
  /// capacity.
  void set_aside(ResourceId id, double amount);
  /// Call this only while the resource has no claims.
  void set_weights(ResourceId id, const LaneWeights* weights) { resources_[id].weights = weights; }

  /// Adds a claim, which must have some uses or a limit. The uses must name no resource twice, and
  /// must last until the claim is removed. The id of a removed claim is used again.
  ClaimId add(const std::vector<Use>& uses, Lane lane = 0, double limit = kNoLimit);
  void remove(ClaimId id);

  /// Brings the rates up to date. Returns the claims whose rates were computed again.
  const std::vector<ClaimId>& solve();
  /// The resources whose loads may have changed in the last `solve`, or through the changes before
  /// it.
  const std::vector<ResourceId>& touched() const { return touched_; }

  double rate(ClaimId id) const { return claims_[id].rate; }
  /// The resource that limits a claim, or kNoResource if the claim is at its own limit.
  ResourceId bottleneck(ClaimId id) const { return claims_[id].bottleneck; }

  std::size_t resource_count() const { return resources_.size(); }
  double capacity(ResourceId id) const { return resources_[id].capacity; }
  /// A resource's capacity, minus what is set aside.
  double room(ResourceId id) const { return resources_[id].room; }
  double load(ResourceId id) const { return resources_[id].load; }
  bool is_full(ResourceId id) const { return load(id) >= room(id) * (1 - kTolerance); }

  std::size_t user_count(ResourceId id) const { return resources_[id].users.size(); }
  /// Calls `visit(claim, amount)` for each claim that uses a resource.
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
    std::uint32_t held = 0;  ///< the number of claims whose bottleneck is this resource
    // The rest is used only while solving.
    std::uint32_t open_users = 0;
    std::uint32_t first_budget = 0;
    LaneMask open_lanes = 0;
    bool is_touched = false;
  };

  struct Claim {
    const std::vector<Use>* uses = nullptr;  ///< null once it is removed
    /// for each use, the claim's index in that resource's `users`
    std::vector<std::uint32_t> places;
    double limit = 0;
    double rate = 0;
    ResourceId bottleneck = kNoResource;
    Lane lane = 0;
    bool is_open = false;  ///< its rate is being computed
    bool is_rising = false;
    Slot next = kNoSlot;
  };

  /// One lane's part of a resource. If only one lane has open claims, its budget is the whole
  /// resource.
  struct Budget {
    ResourceId resource;
    Lane lane;
    std::uint32_t rising = 0;
    double left = 0;
    double demand = 0;  ///< what the rising claims take per unit of rate that they gain
    double given = 0;
  };

  /// The gain in rate at which a budget runs out, or at which a claim reaches its limit.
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
  bool open_unfairly_served(ResourceId id);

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
  // The rest is used only while solving.
  std::vector<ClaimId> open_;
  std::vector<ResourceId> touched_;
  std::vector<Budget> budgets_;
  std::vector<Ceiling> ceilings_;
};

}  // namespace weft
