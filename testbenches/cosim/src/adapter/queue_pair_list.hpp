#pragma once

#include <optional>
#include <vector>

#include <weft/wire/address.hpp>

#include "rtl_table.hpp"

namespace weft {

/// One entry of `rtl.NAME.queue_pairs`. The numbers are those that appear in frames.
struct ListedQueuePair {
  std::uint32_t number = 0;
  HostId peer = 0;
  std::uint32_t peer_number = 0;
  std::uint32_t first_psn = 0;
  std::uint32_t peer_first_psn = 0;
  std::optional<std::uint32_t> key{};
  std::uint64_t address = 0;
  std::optional<std::uint32_t> peer_key{};
};

/// Reads `rtl.NAME.queue_pairs` for the design that replaces `host`. Throws InputError.
std::vector<ListedQueuePair> listed_queue_pairs(const RtlTable& table, const Topology& topology,
                                                HostId host);

}  // namespace weft
