#pragma once

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/detail/training.hpp>

namespace weft {

struct SimaiWorkload {
  Rank gpus;
  TrainingStep step;
};

/// Reads a SimAI workload, from its first row, for at most `max_gpus`; it takes them all unless
/// its header gives a number. Throws InputError.
SimaiWorkload read_simai_workload(RowReader& rows, Rank max_gpus);

}  // namespace weft
