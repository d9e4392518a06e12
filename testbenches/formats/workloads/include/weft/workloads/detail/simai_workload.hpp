#pragma once

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/detail/training.hpp>

namespace weft {

struct SimaiWorkload {
  Rank gpus;
  TrainingStep step;
};

/// Reads a SimAI workload. `rows` must be at the first row. The workload runs on `max_gpus` GPUs,
/// unless its header gives a smaller number. Throws InputError.
SimaiWorkload read_simai_workload(RowReader& rows, Rank max_gpus);

}  // namespace weft
