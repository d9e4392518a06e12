#pragma once

#include <weft/switch/buffer_partition.hpp>

namespace weft {

using Ledger = BufferPartition;

}  // namespace weft
