#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/traffic/flow_files.hpp>

namespace weft {
namespace {

/// By convention, a flow of this size is endless.
constexpr Bytes kEndlessBytes = 1'000'000'000'000;

HostId ns3_host(const RowReader& rows, std::size_t field, const TrafficContext& fabric) {
  const auto& hosts = fabric.host_of_file_node;
  const auto nodes = static_cast<std::int64_t>(hosts.empty() ? fabric.host_count() : hosts.size());
  const auto number = static_cast<HostId>(rows.integer(field, "node", 0, nodes - 1));
  const std::optional<HostId> host = hosts.empty() ? number : hosts[number];
  if (!host) rows.refuse(fmt::format("node {} is a switch", number), "send between hosts");
  return *host;
}

}  // namespace

void check_flow(const Message& message, const RowReader& rows, const TrafficContext& fabric) {
  if (message.bytes >= kEndlessBytes && !fabric.has_stop_time) {
    rows.refuse("a flow of 10^12 bytes stands for an endless one", "set a top-level stop time");
  }
  try {
    fabric.check(message);
  } catch (const ValueError& fault) {
    throw fault.at(rows.origin());
  }
}

std::vector<Message> read_ns3_flows(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                    const Message& prototype, const TrafficContext& fabric) {
  rows.expect_layout("count");
  const std::int64_t count = rows.integer(0, "the flow count", 1, kMostFlows);
  std::vector<Message> messages;
  for (std::int64_t read = 0; read < count; ++read) {
    rows.expect_row(read, count, "flow");
    if (!dialect && rows.fields().size() == 6) {
      rows.refuse("six columns could be HPCC's or those of ns3-rdma, which mean other things",
                  R"(if they are "src dst priority port bytes start", set format = "hpcc")");
    }
    rows.expect_layout(dialect == Ns3Dialect::kHpcc ? "src dst priority port bytes start"
                                                    : "src dst priority bytes start");
    const std::size_t last = rows.fields().size() - 1;
    if (dialect == Ns3Dialect::kHpcc) rows.integer(3, "the UDP port", 0, 65'535);
    Message message = prototype;
    message.source = ns3_host(rows, 0, fabric);
    message.destination = ns3_host(rows, 1, fabric);
    message.priority = prototype.priority.value_or(rows.integer(2, "priority", 0, 15));
    message.bytes = rows.integer(last - 1, "size", 1, kLargestMessageBytes);
    message.start_ps += rows.parse(
        last, "start", [](const std::string& text) { return parse_time_in(text, kSecond); });
    check_flow(message, rows, fabric);
    messages.push_back(message);
  }
  return messages;
}

}  // namespace weft
