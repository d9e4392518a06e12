#include "transfers.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// In bytes a picosecond: less than a bit a second is what rounding leaves of no rate at all.
constexpr double kStandstill = 1e-13;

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

const Load& Transfers::route(Cargo& cargo) {
  if (std::exchange(cargo.routing, routing_) != routing_) cargo.load = loads_.load_of(cargo);
  return cargo.load;
}

void Transfers::start(std::shared_ptr<Cargo> cargo, OnEnd on_end) {
  claim(transfers_.add({std::move(cargo), std::move(on_end), next_order_++}));
}

void Transfers::claim(Slot slot) {
  Transfer& transfer = transfers_[slot];
  const Load& load = route(*transfer.cargo);
  const Priority priority = load.in_fabric
                                ? load.in_fabric->priority.value_or(plan_.link.default_priority)
                                : plan_.link.default_priority;
  transfer.claim = shares_.add(load.uses, plan_.link.qos.lane_of[priority],
                               load.turn_bytes / std::max(1.0, transfer.cargo->least_ps()));
  slots_.resize(std::max<std::size_t>(slots_.size(), transfer.claim + 1));
  slots_[transfer.claim] = slot;
  ask_for_solving();
}

void Transfers::abandon_all_in(TreeId tree) {
  for (const Slot slot : all_slots()) {
    const std::vector<TreeId>& trees = transfers_[slot].cargo->load.trees;
    if (std::count(trees.begin(), trees.end(), tree) != 0) end(slot, Outcome::kAbandoned);
  }
}

void Transfers::settle() {
  const Picoseconds now = scheduler_.now();
  for (const Slot slot : all_slots()) {
    Transfer& transfer = transfers_[slot];
    count_carried(transfer);
    const std::optional<Message>& whole = transfer.cargo->load.in_fabric;
    if (!whole) continue;
    const Bytes sent_bytes = std::llround((1 - transfer.left) * static_cast<double>(whole->bytes));
    const Bytes new_bytes = sent_bytes - std::exchange(transfer.delivered_bytes, sent_bytes);
    if (new_bytes > 0) observer_.on_delivered({whole->group, new_bytes, now, now}, now);
  }
}

void Transfers::resize(const std::function<void()>& change) {
  for (const Slot slot : all_slots()) count_carried(transfers_[slot]);
  change();
  ask_for_solving();
}

void Transfers::reroute(const std::function<void()>& change) {
  const std::vector<Slot> slots = all_slots();
  for (const Slot slot : slots) {
    count_carried(transfers_[slot]);
    shares_.remove(transfers_[slot].claim);
  }
  change();
  ++routing_;
  for (const Slot slot : slots) claim(slot);
}

double Transfers::unheld_rate(FairShares::ClaimId claim) const {
  const Cargo& cargo = cargo_of(claim);
  const Load& load = cargo.load;
  const double alone = load.turn_bytes / std::max({1.0, load.sender_busy_ps, cargo.least_ps()});
  if (load.sender == FairShares::kNoResource || shares_.load(load.sender) <= 0) return alone;
  return std::min(alone,
                  shares_.rate(claim) * shares_.capacity(load.sender) / shares_.load(load.sender));
}

std::vector<Slot> Transfers::all_slots() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < transfers_.slot_count(); ++slot) {
    if (transfers_[slot].cargo) slots.push_back(slot);
  }
  return slots;
}

// Time.

/// What those that end start in turn gets its rate from a further event of this instant.
void Transfers::on_events(Picoseconds now, const std::vector<Event>& /*events*/) {
  timer_.ring(now);
  const auto next_end_ps = [this] {
    return endings_.empty() ? kNever : std::get<Picoseconds>(*endings_.begin());
  };
  if (next_end_ps() > now && std::exchange(must_solve_, false)) {
    for (const FairShares::ClaimId claim : shares_.solve()) follow_rate(slots_[claim]);
    if (after_solving_) after_solving_(now);
  }
  while (next_end_ps() <= now) {
    const Slot slot = std::get<Slot>(*endings_.begin());
    end(slot, transfers_[slot].is_cut_off ? Outcome::kCutOff : Outcome::kSent);
  }
  wake_at(next_end_ps());
}

void Transfers::ask_for_solving() {
  must_solve_ = true;
  wake_at(scheduler_.now());
}

void Transfers::wake_at(Picoseconds time) {
  if (timer_.arm(time)) scheduler_.schedule({time, actor_});
}

void Transfers::advance(Transfer& transfer) const {
  const Picoseconds passed_ps =
      scheduler_.now() - std::exchange(transfer.since_ps, scheduler_.now());
  transfer.left =
      std::max(0.0, transfer.left - transfer.share_a_ps * static_cast<double>(passed_ps));
}

void Transfers::count_carried(Transfer& transfer) {
  advance(transfer);
  const Load& load = transfer.cargo->load;
  const double turn_bytes =
      (std::exchange(transfer.uncounted, transfer.left) - transfer.left) * load.turn_bytes;
  for (const auto [resource, amount] : load.uses)
    resources_.count_carried(resource, amount * turn_bytes);
}

void Transfers::follow_rate(Slot slot) {
  Transfer& transfer = transfers_[slot];
  const Load& load = transfer.cargo->load;
  const bool is_stopped = shares_.rate(transfer.claim) < kStandstill;
  const bool is_cut_off =
      is_stopped && std::any_of(load.uses.begin(), load.uses.end(), [this](FairShares::Use use) {
        return resources_.is_cut(use.resource);
      });
  const double share_a_ps = is_stopped ? 0 : shares_.rate(transfer.claim) / load.turn_bytes;
  if (share_a_ps == transfer.share_a_ps && is_cut_off == transfer.is_cut_off) return;
  advance(transfer);
  transfer.share_a_ps = share_a_ps;
  transfer.is_cut_off = is_cut_off;

  double wait_ps = is_stopped ? FairShares::kNoLimit : transfer.left / share_a_ps;
  if (is_cut_off) {
    const ReliabilityConfig& adapter = plan_.hca_config(load.in_fabric->source).reliability;
    wait_ps =
        static_cast<double>(adapter.ack_timeout_ps) * static_cast<double>(adapter.retries + 1);
  }
  endings_.erase({transfer.end_ps, transfer.order, slot});
  transfer.end_ps = wait_ps > kLatestTime ? kNever : scheduler_.now() + std::llround(wait_ps);
  if (transfer.end_ps != kNever) endings_.insert({transfer.end_ps, transfer.order, slot});
}

void Transfers::end(Slot slot, Outcome outcome) {
  Transfer& transfer = transfers_[slot];
  if (outcome == Outcome::kSent) {
    transfer.left = 0;
    nvlink_bytes_ += transfer.cargo->load.nvlink_bytes;
  }
  count_carried(transfer);
  endings_.erase({transfer.end_ps, transfer.order, slot});
  shares_.remove(transfer.claim);
  ask_for_solving();
  const Transfer ended = std::exchange(transfer, {});
  transfers_.remove(slot);
  const std::optional<Message>& whole = ended.cargo->load.in_fabric;
  ended.on_end(outcome, whole ? whole->bytes - ended.delivered_bytes : Bytes{0});
}

}  // namespace weft
