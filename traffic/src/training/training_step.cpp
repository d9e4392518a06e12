#include <weft/traffic/detail/training.hpp>

namespace weft {

Rank RankGrouping::size() const {
  Rank ranks = 1;
  for (const RankAxis& axis : axes) ranks *= axis.size;
  return ranks;
}

Rank RankGrouping::place_of(Rank rank) const {
  Rank place = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    place = place * axis->size + axis->place_of(rank);
  return place;
}

Rank RankGrouping::member(Rank rank, Rank place) const {
  for (const RankAxis& axis : axes) {
    rank += (place % axis.size - axis.place_of(rank)) * axis.stride;
    place /= axis.size;
  }
  return rank;
}

void TrainingStep::for_each_task(const Stage& stage,
                                 const std::function<void(const Task&, double)>& visit) const {
  const auto visit_pass = [&](const Pass& pass, std::int64_t microbatches) {
    for (const Block& block : pass) {
      for (const Task& task : block.tasks) {
        visit(task, static_cast<double>(block.repeats) *
                        static_cast<double>(task.when == Task::When::kAlways ? microbatches : 1));
      }
    }
  };
  visit_pass(stage.before, 1);
  for (const Chunk& chunk : stage.chunks) {
    visit_pass(chunk.forward, schedule.microbatches);
    visit_pass(chunk.backward, schedule.microbatches);
  }
  visit_pass(stage.after, 1);
}

}  // namespace weft
