#include "transfers.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// A rate below this, in bytes per picosecond, counts as 0. It is less than one bit per second, and
/// comes only from rounding.
constexpr double kStandstill = 1e-13;
/// Rates and overheads depend on each other, so they are solved in rounds. Each round multiplies
/// the error by the overheads' share of the capacity.
constexpr int kMaxOverheadRounds = 6;

}  // namespace

Transfers::Transfers(const FabricPlan& plan, Scheduler& scheduler, NetworkObserver& observer,
                     FairShares& shares, FabricResources& resources, LoadFinder& loads)
    : plan_(plan),
      scheduler_(scheduler),
      actor_(scheduler_.add(*this, EventPhase::kModules)),
      observer_(observer),
      shares_(shares),
      resources_(resources),
      loads_(loads) {}

const Load& Transfers::route(RoutedStream& routed) {
  if (std::exchange(routed.routing, routing_) != routing_) routed.load = loads_.load_of(routed);
  return routed.load;
}

void Transfers::start(std::shared_ptr<RoutedStream> routed, OnEnd on_end) {
  claim(transfers_.add({std::move(routed), std::move(on_end), next_order_++}));
}

void Transfers::claim(Slot slot) {
  Transfer& transfer = transfers_[slot];
  const Load& load = route(*transfer.routed);
  transfer.claim =
      shares_.add(load.uses, load.lane, load.turn_bytes / std::max(1.0, transfer.routed->min_ps()));
  slots_.resize(std::max<std::size_t>(slots_.size(), transfer.claim + 1));
  slots_[transfer.claim] = slot;
  ask_for_solving();
}

/// Removes a transfer's claim. A transfer that is cut off keeps its deadline.
void Transfers::release(Slot slot) {
  Transfer& transfer = transfers_[slot];
  count_carried(transfer);
  set_rate(transfer, 0);
  shares_.remove(transfer.claim);
  if (!transfer.is_cut_off)
    endings_.erase({std::exchange(transfer.end_ps, kNever), transfer.order, slot});
  ask_for_solving();
}

void Transfers::abandon_all_in(TreeId tree) {
  for (const Slot slot : all_slots()) {
    const std::vector<TreeId>& trees = transfers_[slot].routed->load.trees;
    if (std::count(trees.begin(), trees.end(), tree) != 0) end(slot, Outcome::kAbandoned);
  }
}

void Transfers::settle() {
  const Picoseconds now = scheduler_.now();
  for (const Slot slot : all_slots()) {
    Transfer& transfer = transfers_[slot];
    count_carried(transfer);
    const Bytes sent_bytes = sent_bytes_of(transfer);
    if (const Bytes new_bytes = sent_bytes - std::exchange(transfer.delivered_bytes, sent_bytes);
        new_bytes > 0)
      observer_.on_delivered({transfer.routed->load.in_fabric->group, new_bytes, now, now}, now);
  }
}

Bytes Transfers::sent_bytes() const {
  Bytes bytes = ended_bytes_;
  for (const Slot slot : all_slots()) bytes += sent_bytes_of(transfers_[slot]);
  return bytes;
}

void Transfers::resize(const std::function<void()>& change) {
  for (const Slot slot : all_slots()) count_carried(transfers_[slot]);
  change();
  ask_for_solving();
}

void Transfers::reroute(const std::function<void()>& change) {
  const std::vector<Slot> slots = all_slots();
  for (const Slot slot : slots) release(slot);
  change();
  ++routing_;
  for (const Slot slot : slots) claim(slot);
}

double Transfers::unheld_rate(FairShares::ClaimId claim) const {
  const RoutedStream& routed = routed_stream_of(claim);
  const Load& load = routed.load;
  const double alone = load.turn_bytes / std::max({1.0, load.sender_busy_ps, routed.min_ps()});
  if (load.sender == FairShares::kNoResource || shares_.load(load.sender) <= 0) return alone;
  double demand = 0;
  shares_.for_each_user(load.sender, [&](FairShares::ClaimId, double amount) { demand += amount; });
  const double if_all_rise = shares_.rate(claim) / shares_.load(load.sender);
  return std::min(alone, shares_.room(load.sender) * std::max(if_all_rise, 1 / demand));
}

std::vector<Slot> Transfers::all_slots() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < transfers_.slot_count(); ++slot) {
    if (transfers_[slot].routed) slots.push_back(slot);
  }
  return slots;
}

// Time.

/// A transfer that ends may start others. Those get their rates from a further event at the same
/// instant.
void Transfers::on_events(Picoseconds now, const std::vector<Event>& /*events*/) {
  timer_.ring(now);
  const auto next_end_ps = [this] {
    return endings_.empty() ? kNever : std::get<Picoseconds>(*endings_.begin());
  };
  if (next_end_ps() > now && std::exchange(must_solve_, false)) solve(now);
  while (next_end_ps() <= now) {
    const Slot slot = std::get<Slot>(*endings_.begin());
    end(slot, transfers_[slot].is_cut_off ? Outcome::kCutOff : Outcome::kSent);
  }
  wake_at(next_end_ps());
}

void Transfers::solve(Picoseconds now) {
  overheads_.apply_to(shares_);
  for (int round = 1;; ++round) {
    for (const FairShares::ClaimId claim : shares_.solve()) follow_rate(slots_[claim]);
    if (after_solving_) after_solving_(now);
    if (round == kMaxOverheadRounds || !overheads_.apply_to(shares_)) return;
  }
}

void Transfers::ask_for_solving() {
  must_solve_ = true;
  wake_at(scheduler_.now());
}

void Transfers::wake_at(Picoseconds time) {
  if (timer_.arm(time)) scheduler_.schedule({time, actor_});
}

double Transfers::left_of(const Transfer& transfer) const {
  const double sent_bytes =
      transfer.rate * static_cast<double>(scheduler_.now() - transfer.since_ps);
  return std::max(0.0, transfer.left - sent_bytes / transfer.routed->load.turn_bytes);
}

Bytes Transfers::sent_bytes_of(const Transfer& transfer) const {
  const std::optional<Message>& whole = transfer.routed->load.in_fabric;
  if (!whole) return 0;
  return std::llround((1 - left_of(transfer)) * static_cast<double>(whole->bytes));
}

void Transfers::count_carried(Transfer& transfer) {
  const Load& load = transfer.routed->load;
  const double left = left_of(transfer);
  const double turn_bytes = (std::exchange(transfer.uncounted, left) - left) * load.turn_bytes;
  for (const auto* uses : {&load.uses, &load.overheads}) {
    for (const auto [resource, amount] : *uses)
      resources_.count_carried(resource, amount * turn_bytes);
  }
}

void Transfers::set_rate(Transfer& transfer, double rate) {
  transfer.left = left_of(transfer);
  transfer.since_ps = scheduler_.now();
  overheads_.follow(transfer.routed->load.overheads, std::exchange(transfer.rate, rate), rate);
}

void Transfers::follow_rate(Slot slot) {
  Transfer& transfer = transfers_[slot];
  const Load& load = transfer.routed->load;
  const bool is_stopped = shares_.rate(transfer.claim) < kStandstill;
  const bool is_cut_off =
      is_stopped && std::any_of(load.uses.begin(), load.uses.end(), [this](FairShares::Use use) {
        return resources_.is_cut(use.resource);
      });
  const double rate = is_stopped ? 0 : shares_.rate(transfer.claim);
  if (rate == transfer.rate && is_cut_off == transfer.is_cut_off) return;
  set_rate(transfer, rate);
  transfer.is_cut_off = is_cut_off;

  double wait_ps = is_stopped ? FairShares::kNoLimit : transfer.left * load.turn_bytes / rate;
  if (is_cut_off) {
    const ReliabilityConfig& adapter = plan_.hca_config(load.in_fabric->source).reliability;
    wait_ps =
        static_cast<double>(adapter.ack_timeout_ps) * static_cast<double>(adapter.retries + 1);
  }
  endings_.erase({transfer.end_ps, transfer.order, slot});
  transfer.end_ps = wait_ps > static_cast<double>(kLatestTime)
                        ? kNever
                        : scheduler_.now() + std::llround(wait_ps);
  if (transfer.end_ps != kNever) endings_.insert({transfer.end_ps, transfer.order, slot});
}

void Transfers::end(Slot slot, Outcome outcome) {
  Transfer& transfer = transfers_[slot];
  if (outcome == Outcome::kSent) {
    transfer.left = 0;
    nvlink_bytes_ += transfer.routed->load.nvlink_bytes;
  }
  ended_bytes_ += sent_bytes_of(transfer);
  transfer.is_cut_off = false;
  release(slot);
  const Transfer ended = std::exchange(transfer, {});
  transfers_.remove(slot);
  const std::optional<Message>& whole = ended.routed->load.in_fabric;
  ended.on_end(outcome, whole ? whole->bytes - ended.delivered_bytes : Bytes{0});
}

}  // namespace weft
