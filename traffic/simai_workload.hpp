#pragma once

#include <weft/base/text_file.hpp>
#include <weft/traffic/training.hpp>

namespace weft {

struct SimaiWorkload {
  Rank gpus;
  TrainingStep step;
};

/// Reads a SimAI workload, from its first row, for at most `most_gpus`; it takes them all unless
/// its header gives a number. Throws InputError.
SimaiWorkload read_simai_workload(RowReader& rows, Rank most_gpus);

}  // namespace weft
