#include "step_timeline.hpp"

#include <fmt/format.h>

namespace weft {
namespace {

constexpr Rank kMaxStageRows = 16;
constexpr Rank kRowsWithoutPipeline = 4;

}  // namespace

std::vector<GpuTimeline::Activity> StepTimeline::activities() {
  using Role = GpuTimeline::Activity::Role;
  std::vector<GpuTimeline::Activity> all{
      {"forward"}, {"backward"}, {"other compute"}, {"bubble", Role::kIdle}};
  for (const char* kind : kParallelismNames)
    all.push_back({fmt::format("{} exposed", kind), Role::kExposed});
  for (const char* kind : kParallelismNames)
    all.push_back({fmt::format("{} outstanding", kind), Role::kOutstanding});
  return all;
}

StepTimeline::StepTimeline(RankAxis stages, Rank gpus, Picoseconds start_ps) {
  const bool has_pipeline = stages.size > 1;
  for (const Rank place : has_pipeline ? evenly_chosen(stages.size, kMaxStageRows)
                                       : evenly_chosen(gpus, kRowsWithoutPipeline)) {
    ranks.push_back(has_pipeline ? place * stages.stride : place);
    rows.emplace_back(has_pipeline ? fmt::format("stage {}, rank {}", place, ranks.back())
                                   : fmt::format("rank {}", place),
                      activities().size(), start_ps);
  }
}

}  // namespace weft
