#pragma once

#include <memory>
#include <set>

#include <weft/sim/timer.hpp>

#include "control_overhead.hpp"
#include "load_finder.hpp"

namespace weft {

/// The messages and streams that are being sent, each at its fair rate. The rates are brought up to
/// date once per instant, after everything that starts or ends in that instant.
class Transfers final : private Actor {
 public:
  enum class Outcome : std::uint8_t {
    kSent,
    kCutOff,     ///< It had no path for as long as its adapter would have retried.
    kAbandoned,  ///< its tree was closed
  };

  /// Called when a transfer ends. It gets the bytes between adapters that `settle` has not already
  /// reported as delivered.
  using OnEnd = std::function<void(Outcome outcome, Bytes undelivered_bytes)>;

  /// All the arguments must outlive this object.
  Transfers(const FabricPlan& plan, Scheduler& scheduler, NetworkObserver& observer,
            FairShares& shares, FabricResources& resources, LoadFinder& loads);

  /// Computes a stream's load, unless that is already known for the present routes.
  const Load& route(RoutedStream& routed);
  void start(std::shared_ptr<RoutedStream> routed, OnEnd on_end);
  void abandon_all_in(TreeId tree);

  /// Counts what each transfer has sent so far, as carried by its resources and as delivered.
  void settle();
  /// Calls `change`, which may alter capacities, and then updates the rates.
  void resize(const std::function<void()>& change);
  /// Calls `change`, which may alter the routes, and then routes every transfer again. No claim
  /// exists during the call.
  void reroute(const std::function<void()>& change);

  /// Sets a function to call whenever the rates have changed.
  void after_solving(std::function<void(Picoseconds now)> call) {
    after_solving_ = std::move(call);
  }
  /// Estimates the rate that a claim would have if only its sender limited it.
  double unheld_rate(FairShares::ClaimId claim) const;
  const RoutedStream& routed_stream_of(FairShares::ClaimId claim) const {
    return *transfers_[slots_[claim]].routed;
  }

  /// Calls `visit(order, claim, left)` for each transfer. `order` is unique, and rises with the
  /// time of starting. `left` is the share of the transfer that has not been sent.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot slot : all_slots())
      visit(transfers_[slot].order, transfers_[slot].claim, left_of(transfers_[slot]));
  }

  bool empty() const { return transfers_.size() == 0; }
  /// The bytes that have been sent between adapters.
  Bytes sent_bytes() const;
  Bytes nvlink_bytes() const { return nvlink_bytes_; }

 private:
  struct Transfer {
    std::shared_ptr<RoutedStream> routed;  ///< null once the transfer has ended
    OnEnd on_end;
    std::uint64_t order = 0;
    FairShares::ClaimId claim = 0;
    // The next two are shares of the whole transfer.
    double left = 1;  ///< at `since_ps`
    double uncounted = 1;
    double rate = 0;
    Picoseconds since_ps = 0;
    Picoseconds end_ps = kNever;
    bool is_cut_off = false;
    Bytes delivered_bytes = 0;
    Slot next = kNoSlot;
  };

  /// Transfers that end at the same time do so in the order in which they started.
  using Ending = std::tuple<Picoseconds, std::uint64_t, Slot>;

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  std::vector<Slot> all_slots() const;
  void claim(Slot slot);
  void release(Slot slot);
  void solve(Picoseconds now);
  double left_of(const Transfer& transfer) const;
  Bytes sent_bytes_of(const Transfer& transfer) const;
  void count_carried(Transfer& transfer);
  void set_rate(Transfer& transfer, double rate);
  void follow_rate(Slot slot);
  void end(Slot slot, Outcome outcome);
  void ask_for_solving();
  void wake_at(Picoseconds time);

  const FabricPlan& plan_;
  Scheduler& scheduler_;
  ActorId actor_;
  NetworkObserver& observer_;
  FairShares& shares_;
  FabricResources& resources_;
  LoadFinder& loads_;
  std::function<void(Picoseconds)> after_solving_;
  Pool<Transfer> transfers_;
  std::vector<Slot> slots_;  ///< by claim
  ControlOverhead overheads_;
  std::set<Ending> endings_;
  Timer timer_;
  bool must_solve_ = false;
  std::uint64_t next_order_ = 0;
  std::int64_t routing_ = 0;
  Bytes ended_bytes_ = 0;
  Bytes nvlink_bytes_ = 0;
};

}  // namespace weft
