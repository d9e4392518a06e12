#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>

namespace weft {

/// One switch's linear forwarding table, as a subnet manager has programmed it.
struct ForwardingTable {
  static constexpr std::uint8_t kNoEntry = 255;

  /// An entry of the table, with what its comment says about the port that has the LID.
  struct Destination {
    std::size_t lid = 0;
    int line = 0;
    std::uint64_t port_guid = 0;  ///< 0 if the file does not give it
    std::string name{};
  };

  std::uint8_t port_to(std::size_t lid) const { return lid < ports.size() ? ports[lid] : kNoEntry; }

  std::uint64_t guid = 0;
  std::string name;                   ///< the switch's description, if the file has it
  int line = 0;                       ///< of its heading
  std::vector<std::uint8_t> ports{};  ///< by LID
  /// For each port: the entry with the lowest LID that leaves by it.
  std::map<int, Destination> lowest_by_port{};
};

/// Reads OpenSM's opensm-lfts.dump or opensm.fdbs, or the output of `dump_fts` or `ibroute`. Throws
/// InputError.
std::vector<ForwardingTable> read_forwarding_tables(LineReader lines);

}  // namespace weft
