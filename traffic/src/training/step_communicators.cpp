#include "step_communicators.hpp"

#include <algorithm>

namespace weft {

StepCommunicators::StepCommunicators(const TrainingStep& step, Rank ranks,
                                     const AddCommunicator& add)
    : step_(step), groupings_(step.groupings) {
  for (const Rank ring_step : {1, -1})
    groupings_.push_back({Parallelism::kPipeline, {step.stage_axis()}, ring_step});
  memberships_.resize(ranks * groupings_.size());
  leaders_.resize(groupings_.size());
  for (const TrainingStep::Stage& stage : step.stages) tally_calls(stage);
  for (std::size_t grouping = 0; grouping < groupings_.size(); ++grouping) {
    if (!makes_calls(grouping)) continue;
    if (groupings_[grouping].ring_step == 0) {
      add_groups(grouping, ranks, add);
    } else {
      add_ring(grouping, ranks, add);
    }
  }
}

Rank StepCommunicators::next_in_ring(std::size_t grouping, Rank rank) const {
  const RankGrouping& ring = groupings_[grouping];
  return ring.member(rank, (ring.place_of(rank) + ring.ring_step + ring.size()) % ring.size());
}

void StepCommunicators::for_each_communicator(
    const std::function<void(Id, Parallelism)>& visit) const {
  for (std::size_t grouping = 0; grouping < groupings_.size(); ++grouping) {
    for (const Rank leader : leaders_[grouping])
      visit(membership(leader, grouping).communicator, groupings_[grouping].kind);
  }
}

void StepCommunicators::for_each_call(
    const std::function<void(Id, const CollectiveCall&, double)>& visit) const {
  for (std::size_t grouping = 0; grouping < groupings_.size(); ++grouping) {
    for (const Rank leader : leaders_[grouping]) {
      const Id communicator = membership(leader, grouping).communicator;
      const Rank stage = step_.stage_axis().place_of(leader);
      for (const auto& entry : calls_[calls_.size() == 1 ? 0 : stage][grouping])
        visit(communicator, entry.second.call, entry.second.count);
      if (groupings_[grouping].kind != Parallelism::kPipeline) continue;
      if (const auto sends = step_.schedule.send_count(stage, grouping == pipeline_grouping(true)))
        visit(communicator, boundary_send(), static_cast<double>(sends));
    }
  }
}

void StepCommunicators::tally_calls(const TrainingStep::Stage& stage) {
  std::vector<CallTally>& tallies = calls_.emplace_back(groupings_.size());
  step_.for_each_task(stage, [&](const TrainingStep::Task& task, double count) {
    const CollectiveCall& call = task.call;
    if (call.bytes == 0) return;
    CountedCall& entry = tallies[task.grouping][{call.collective, call.bytes, call.is_return}];
    entry = {call, entry.count + count};
  });
}

bool StepCommunicators::makes_calls(std::size_t grouping) const {
  if (groupings_[grouping].kind == Parallelism::kPipeline) return step_.schedule.stages > 1;
  return std::any_of(calls_.begin(), calls_.end(),
                     [&](const auto& tallies) { return !tallies[grouping].empty(); });
}

/// Adds one communicator for each group.
void StepCommunicators::add_groups(std::size_t grouping, Rank ranks, const AddCommunicator& add) {
  const RankGrouping& groups = groupings_[grouping];
  std::vector<Rank> members(groups.size());
  for (Rank leader = 0; leader < ranks; ++leader) {
    if (groups.place_of(leader) != 0) continue;
    leaders_[grouping].push_back(leader);
    for (Rank place = 0; place < groups.size(); ++place)
      members[place] = groups.member(leader, place);
    const Id communicator = add(members, groups.kind);
    for (Rank place = 0; place < groups.size(); ++place)
      own_membership(members[place], grouping) = {communicator, place};
  }
}

/// Adds one communicator for each rank and the next rank in its ring.
void StepCommunicators::add_ring(std::size_t grouping, Rank ranks, const AddCommunicator& add) {
  for (Rank rank = 0; rank < ranks; ++rank) {
    leaders_[grouping].push_back(rank);
    const Rank next = next_in_ring(grouping, rank);
    const Id communicator = add({rank, next}, groupings_[grouping].kind);
    own_membership(rank, grouping).communicator = communicator;
    own_membership(next, grouping).incoming = communicator;
  }
}

}  // namespace weft
