#pragma once

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// In one file. Flows that are generated take no memory until they start, and may be far more.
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

/// A flow list of the ns-3 RDMA simulators: a count, then that many rows, after which nothing is
/// read. Its node numbers are those of the topology file, if there is one. Without a dialect, five
/// columns are ConWeave's, and six are refused as ambiguous. It begins on the first row, and
/// returns copies of the prototype. A flow with a stop time has it as its tag.
std::vector<Message> read_ns3_flows(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                    const Message& prototype, const TrafficContext& fabric);

/// The same as a source. It warns of rows beyond the count, of an assumed packet size, and, since
/// Weft cannot cut a flow short, of flows that outlast their stop times.
std::unique_ptr<Source> make_ns3_source(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                        const SourceContext& context);

/// Weft's own list of flows has this row, and then those keys of the pattern `flows` for each.
constexpr const char* kFlowTableHeader = "src dst size start pace channel identity";

/// `rows` is at the header.
std::unique_ptr<Source> make_flow_table_source(RowReader& rows, const SourceContext& context);

}  // namespace weft
