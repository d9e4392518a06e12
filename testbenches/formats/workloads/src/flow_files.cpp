#include <cctype>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/flow_files.hpp>

namespace weft {
namespace {

HostId ns3_host(const RowReader& rows, std::size_t field, const TrafficContext& fabric) {
  const auto& hosts = fabric.host_of_file_node;
  const auto nodes = static_cast<std::int64_t>(hosts.empty() ? fabric.host_count() : hosts.size());
  const auto number = static_cast<HostId>(rows.integer(field, "node", 0, nodes - 1));
  const std::optional<HostId> host = hosts.empty() ? number : hosts[number];
  if (!host) rows.refuse(fmt::format("node {} is a switch", number), "send between hosts");
  return *host;
}

class Ns3Source final : public ListSource {
 public:
  Ns3Source(std::vector<Message> messages, std::vector<std::string> warnings)
      : ListSource(std::move(messages)), warnings_(std::move(warnings)) {}

  bool couples_hosts() const override { return false; }

  void on_finished(const Message& message, bool /*completed*/, Picoseconds now,
                   std::vector<Message>& /*answers*/) override {
    late_flows_ += message.tag != 0 && now > static_cast<Picoseconds>(message.tag) ? 1 : 0;
  }

  Findings findings(bool /*is_idle*/) const override {
    if (late_flows_ == 0) return {};
    return {{"warning", "",
             counted(late_flows_, "flow") +
                 " ran on past the stop time at which ns3-rdma would have cut them short"}};
  }

  std::vector<std::string> input_warnings() const override { return warnings_; }

 private:
  std::vector<std::string> warnings_;
  std::int64_t late_flows_ = 0;
};

}  // namespace

void check_flow(const Message& message, const RowReader& rows, const TrafficContext& fabric) {
  if (message.bytes >= kEndlessBytes && !fabric.has_stop_time) {
    rows.refuse("this size stands for an endless flow", "set a top-level stop time");
  }
  try {
    fabric.check(message);
  } catch (const ValueError& error) {
    throw error.at(rows.origin());
  }
}

std::vector<Message> read_ns3_flows(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                    const Message& prototype, const TrafficContext& fabric) {
  rows.expect_layout("count");
  const std::int64_t count = rows.integer(0, "the flow count", 1, kMaxFlows);
  std::vector<Message> messages;
  for (std::int64_t read = 0; read < count; ++read) {
    rows.expect_row(read, count, "flow");
    if (!dialect && rows.fields().size() == 6) {
      rows.refuse(
          "six columns could be HPCC's or those of ns3-rdma, which mean other things",
          R"(set format = "hpcc" for "src dst priority port bytes start", or "ns3_rdma" for "src dst priority packets start stop")");
    }
    rows.expect_layout(dialect == Ns3Dialect::kHpcc      ? "src dst priority port bytes start"
                       : dialect == Ns3Dialect::kNs3Rdma ? "src dst priority packets start stop"
                                                         : "src dst priority bytes start");
    const std::size_t size_field = dialect == Ns3Dialect::kHpcc ? 4 : 3;
    const Bytes unit_bytes = dialect == Ns3Dialect::kNs3Rdma ? fabric.mtu_bytes : 1;
    const auto time_in = [&](std::size_t field, const std::string& meaning) {
      return prototype.start_ps + rows.parse(field, meaning, [](const std::string& text) {
        return parse_time_in(text, kSecond);
      });
    };
    if (dialect == Ns3Dialect::kHpcc) rows.integer(3, "the UDP port", 0, 65'535);
    Message message = prototype;
    message.source = ns3_host(rows, 0, fabric);
    message.destination = ns3_host(rows, 1, fabric);
    message.priority = prototype.priority.value_or(rows.integer(2, "priority", 0, 15));
    message.bytes =
        unit_bytes * rows.integer(size_field, "size", 1, kLargestMessageBytes / unit_bytes);
    message.start_ps = time_in(size_field + 1, "start");
    if (dialect == Ns3Dialect::kNs3Rdma) {
      const Picoseconds stop_ps = time_in(5, "stop");
      if (stop_ps <= message.start_ps)
        rows.refuse("the flow stops before it starts",
                    R"(if the columns are HPCC's, set format = "hpcc")");
      message.tag = static_cast<std::uint64_t>(stop_ps);
    }
    check_flow(message, rows, fabric);
    messages.push_back(message);
  }
  return messages;
}

std::unique_ptr<Source> make_ns3_source(RowReader& rows, std::optional<Ns3Dialect> dialect,
                                        const SourceContext& context) {
  std::vector<Message> messages = read_ns3_flows(rows, dialect, context.prototype, context.fabric);
  const std::size_t columns = rows.fields().size();
  std::vector<std::string> warnings;
  if (rows.next() && rows.fields().size() == columns &&
      std::isdigit(static_cast<unsigned char>(rows.fields()[0][0])) != 0) {
    warnings.push_back(fmt::format("its file declares {}, so the rows from line {} on are not read",
                                   counted(static_cast<std::int64_t>(messages.size()), "flow"),
                                   rows.origin().line));
  }
  if (dialect == Ns3Dialect::kNs3Rdma && !context.settings.is_given("link.mtu")) {
    warnings.push_back(fmt::format(
        "its packets are taken to have {} B, but ns3-rdma ships with 1,000 B; set link.mtu",
        with_commas(context.fabric.mtu_bytes)));
  }
  return std::make_unique<Ns3Source>(std::move(messages), std::move(warnings));
}

}  // namespace weft
