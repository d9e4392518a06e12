#pragma once

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// The maximum number of flows in one file. A pattern may generate far more, because those take no
/// memory until they start.
constexpr std::int64_t kMaxFlows = 20'000'000;

/// A flow of this size is endless, by the convention of the ns-3 simulators.
constexpr Bytes kEndlessBytes = 1'000'000'000'000;

/// Refuses the current row unless the fabric can carry its flow.
void check_flow(const Message& message, const RowReader& rows, const TrafficContext& fabric);

enum class Ns3Dialect : std::uint8_t {
  kHpcc,      ///< src dst priority dst_port bytes start_seconds
  kConweave,  ///< src dst priority bytes start_seconds
  kNs3Rdma,   ///< src dst priority packets start_seconds stop_seconds
};

/// Reads a flow list of the ns-3 RDMA simulators: a count, and then that many rows. `rows` must be
/// at the first row. Each flow is a copy of `prototype` with the row's values, and a flow's stop
/// time becomes its tag.
///
/// Node numbers are those of the topology file, if there is one. If no dialect is given, five
/// columns are read as ConWeave's, and six are refused as ambiguous.
std::vector<Message> read_ns3_flows(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                    const Message& prototype, const TrafficContext& fabric);

/// Makes a source from such a list. It warns of rows beyond the count, and of an assumed packet
/// size. It also warns of flows that run past their stop times, since Weft cannot cut a flow short.
std::unique_ptr<Source> make_ns3_source(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                        const SourceContext& context);

/// The first row of Weft's own table of flows. Each column is a key of the pattern `flows`.
constexpr const char* kFlowTableHeader = "src dst size start pace channel identity";

/// Makes a source from Weft's own table of flows. `rows` must be at the header.
std::unique_ptr<Source> make_flow_table_source(RowReader& rows, const SourceContext& context);

}  // namespace weft
