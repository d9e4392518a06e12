#include "simai_stage.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace weft {
namespace {

/// SimAI's generator puts about 15 rows around the rows that it repeats. This limit keeps the
/// search linear in the number of rows.
constexpr std::int64_t kMaxRowsAroundRepeats = 64;

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// Finds the longest sequence of rows that occurs `times` times in succession within a range.
/// Returns its first occurrence.
std::optional<RowRange> first_of_repeats(const std::vector<SimaiLayer>& layers, RowRange within,
                                         std::int64_t times) {
  if (times == 1) return within;
  for (std::int64_t period = within.count / times;
       period > 0 && within.count - period * times <= kMaxRowsAroundRepeats; --period) {
    std::int64_t first = within.first;
    for (std::int64_t row = first; row + period < within.end(); ++row) {
      if (layers[row].identity != layers[row + period].identity) {
        first = row + 1;
      } else if (row + 1 - first == (times - 1) * period) {
        return RowRange{first, period};
      }
    }
  }
  return std::nullopt;
}

/// The forward pass runs the rows in order, and the backward pass in reverse.
TrainingStep::Chunk chunk_of_rows(const std::vector<SimaiLayer>& layers, std::int64_t first,
                                  std::int64_t end) {
  TrainingStep::Block forward;
  TrainingStep::Block backward;
  for (std::int64_t row = first; row < end; ++row) {
    for (const auto& task : layers[row].forward) forward.tasks.push_back(task);
    for (const auto& task : layers[first + end - 1 - row].backward) backward.tasks.push_back(task);
  }
  return {{std::move(forward)}, {std::move(backward)}};
}

/// Gives the first occurrence the mean times of all the occurrences.
void average_repeats(std::vector<SimaiLayer>& layers, RowRange first, std::int64_t times) {
  for (std::int64_t row = first.first; row < first.end(); ++row) {
    for (const auto pass : {&SimaiLayer::forward, &SimaiLayer::backward}) {
      for (std::size_t task = 0; task < (layers[row].*pass).size(); ++task) {
        double sum_ps = 0;
        for (std::int64_t repeat = 0; repeat < times; ++repeat)
          sum_ps +=
              static_cast<double>((layers[row + repeat * first.count].*pass)[task].compute_ps);
        (layers[row].*pass)[task].compute_ps = std::llround(sum_ps / static_cast<double>(times));
      }
    }
  }
}

void divide_rows(std::vector<SimaiLayer>& layers, std::int64_t parts) {
  for (SimaiLayer& layer : layers) {
    for (auto* tasks : {&layer.forward, &layer.backward}) {
      for (TrainingStep::Task& task : *tasks) {
        task.compute_ps /= parts;
        task.call.bytes = divide_up(task.call.bytes, parts);
      }
    }
  }
}

/// Divides a microbatch into `count` chunks. If its rows repeat once per chunk, the rows before and
/// after the repeats go to the first and the last chunk.
std::vector<TrainingStep::Chunk> chunks_of_rows(const std::vector<SimaiLayer>& layers,
                                                RowRange microbatch, std::int64_t count) {
  const std::optional<RowRange> repeated = first_of_repeats(layers, microbatch, count);
  const auto start_of = [&](std::int64_t chunk) {
    return repeated && chunk > 0 && chunk < count
               ? repeated->first + chunk * repeated->count
               : microbatch.first + chunk * microbatch.count / count;
  };
  std::vector<TrainingStep::Chunk> chunks;
  chunks.reserve(count);
  for (std::int64_t chunk = 0; chunk < count; ++chunk)
    chunks.push_back(chunk_of_rows(layers, start_of(chunk), start_of(chunk + 1)));
  return chunks;
}

}  // namespace

void add_simai_stage(TrainingStep& step, std::vector<SimaiLayer> layers) {
  PipelineSchedule& schedule = step.schedule;
  const RowRange all{0, static_cast<std::int64_t>(layers.size())};
  const std::optional<RowRange> repeated = first_of_repeats(layers, all, schedule.microbatches);
  if (repeated) {
    average_repeats(layers, *repeated, schedule.microbatches);
  } else {
    step.caveats.push_back(
        fmt::format("its rows do not repeat ga = {0} times, so each microbatch takes 1/{0} of "
                    "every row's time and bytes",
                    schedule.microbatches));
    divide_rows(layers, schedule.microbatches);
  }
  const RowRange microbatch = repeated.value_or(all);
  if (!schedule.is_valid() || schedule.chunks > microbatch.count) {
    step.caveats.push_back(fmt::format(
        "its stages are not interleaved, since vpp = {0} needs ga to be a multiple of pp, and a "
        "microbatch to have {0} rows or more",
        schedule.chunks));
    schedule.chunks = 1;
  }

  const std::int64_t repeats_end =
      repeated ? microbatch.first + microbatch.count * schedule.microbatches : all.end();
  const TrainingStep::Chunk head = chunk_of_rows(layers, 0, microbatch.first);
  const TrainingStep::Chunk tail = chunk_of_rows(layers, repeats_end, all.end());
  TrainingStep::Stage& stage = step.stages.emplace_back();
  stage.chunks = chunks_of_rows(layers, microbatch, schedule.chunks);
  stage.before = head.forward;
  stage.after = {tail.forward.front(), tail.backward.front(), head.backward.front()};
  for (const SimaiLayer& layer : layers)
    stage.update_ps = std::min(kLatestTime, stage.update_ps + layer.update_ps);
}

}  // namespace weft
