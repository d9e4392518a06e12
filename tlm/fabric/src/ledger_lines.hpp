#pragma once

#include <string>
#include <vector>

#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// "priority 3", "priorities 0, 1 and 2".
std::string describe_priorities(LaneMask priorities);

/// How a slice's shared cells are divided among its ingress pools, as a sum.
std::string pools_text(const BufferConfig& buffer, const BufferPartition& ledger,
                       const BufferPartition::Slice& slice);

/// How a slice's descriptors are divided, as a sum.
std::string descriptors_text(const BufferPartition::Slice& slice);

/// A switch's ledger: its whole memory, and then a line for each part that the switch has.
std::vector<std::string> ledger_lines(const SwitchConfig& config, const BufferPartition& ledger,
                                      const LinkConfig& link, const std::vector<PortConfig>& ports);

}  // namespace weft
