#pragma once

#include <weft/base/text_file.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

// Each reader returns copies of the prototype with the ends, size and start of a row, checked
// against the fabric. It begins on the file's first row.

enum class Ns3Dialect : std::uint8_t {
  kHpcc,      ///< src dst priority dst_port bytes start_seconds
  kConweave,  ///< src dst priority bytes start_seconds
};

/// A flow list of the ns-3 RDMA simulators: a count, then that many rows, after which nothing is
/// read. Its node numbers are those of the topology file, if there is one. Without a dialect, five
/// columns are ConWeave's, and six are refused as ambiguous.
std::vector<Message> read_ns3_flows(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                    const Message& prototype, const TrafficContext& fabric);

/// An htsim connection matrix. htsim's programs disagree on the unit of `start`, so any start but 0
/// needs `start_unit_ps`.
std::vector<Message> read_htsim_matrix(RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                                       const Message& prototype, const TrafficContext& fabric);

}  // namespace weft
