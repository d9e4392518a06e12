#pragma once

#include <string>
#include <vector>

#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// Returns text such as "priority 3" or "priorities 0, 1 and 2".
std::string describe_priorities(LaneMask priorities);

/// Describes, as a sum, how a slice's shared cells are divided among its ingress pools.
std::string pools_text(const BufferConfig& buffer, const BufferPartition& partition,
                       const BufferPartition::Slice& slice);

/// Describes, as a sum, how a slice's descriptors are divided.
std::string descriptors_text(const BufferPartition::Slice& slice);

/// Returns a switch's ledger: one line for its whole memory, and then a line for each part of it.
std::vector<std::string> ledger_lines(const SwitchConfig& config, const BufferPartition& partition,
                                      const LinkConfig& link, const std::vector<PortConfig>& ports);

}  // namespace weft
