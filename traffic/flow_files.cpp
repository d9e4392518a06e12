#include <cctype>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/traffic/flow_files.hpp>

namespace weft {
namespace {

const PathParameter kFile = declare("traffic.*.file", "", "The flow list or connection matrix.")
                                .when("traffic.*.pattern", {"file"});

const ChoiceParameter kFormat =
    declare("traffic.*.format", "auto",
            "The file's format. It must be given for HPCC's, whose six columns look like another "
            "dialect's.")
        .one_of({"auto", "hpcc", "conweave", "htsim"})
        .when("traffic.*.pattern", {"file"});

const DurationParameter kStartUnit =
    declare("traffic.*.start_unit", "none",
            "The unit of an htsim matrix's start times, such as `1us` or `1ps`.")
        .between("1ps", "1s")
        .or_word("none")
        .when("traffic.*.pattern", {"file"});

constexpr std::int64_t kMostFlows = 100'000'000;
/// By convention, a flow of this size is endless.
constexpr Bytes kEndlessBytes = 1'000'000'000'000;

void add_checked(std::vector<Message>& messages, const Message& message, const RowReader& rows,
                 const TrafficContext& fabric) {
  if (message.bytes >= kEndlessBytes && !fabric.has_stop_time) {
    rows.refuse("a flow of 10^12 bytes stands for an endless one", "set a top-level stop time");
  }
  try {
    fabric.check(message);
  } catch (const ValueError& fault) {
    throw fault.at(rows.origin());
  }
  messages.push_back(message);
}

HostId ns3_host(const RowReader& rows, std::size_t field, const TrafficContext& fabric) {
  const auto& hosts = fabric.host_of_file_node;
  const auto nodes = static_cast<std::int64_t>(hosts.empty() ? fabric.host_count() : hosts.size());
  const auto number = static_cast<HostId>(rows.integer(field, "node", 0, nodes - 1));
  const std::optional<HostId> host = hosts.empty() ? number : hosts[number];
  if (!host) rows.refuse(fmt::format("node {} is a switch", number), "send between hosts");
  return *host;
}

std::int64_t read_htsim_header(RowReader& rows) {
  std::optional<std::int64_t> connections;
  for (bool has_row = true;
       has_row && std::isalpha(static_cast<unsigned char>(rows.fields()[0][0])) != 0;
       has_row = rows.next()) {
    const std::string keyword = lowercase(rows.fields().front());
    rows.expect_layout("Keyword count");
    if (keyword == "nodes") {
      // It often exceeds the hosts in use, so only the hosts that the rows name must exist.
      rows.integer(1, "the node count", 1, kMostFlows);
    } else if (keyword == "connections") {
      connections = rows.integer(1, "the connection count", 1, kMostFlows);
    } else if (keyword != "triggers" && keyword != "failures") {
      rows.refuse(excerpt(rows.fields().front()) + " is no part of the header",
                  "give Nodes and Connections, then the rows");
    } else if (rows.integer(1, "the count", 0, kMostFlows) != 0) {
      rows.refuse("Weft does not read htsim " + keyword, "use a matrix without them");
    }
  }
  if (!connections) rows.refuse("the header has no count", "add a line such as \"Connections 16\"");
  return *connections;
}

void read_htsim_ends(const RowReader& rows, Message& message) {
  const std::string& ends = rows.fields().front();
  const std::size_t arrow = ends.find("->");
  if (arrow == std::string::npos) {
    rows.refuse(excerpt(ends) + " is not a connection", "write \"1->0 start 0 size 4096\"");
  }
  const auto host = [&](const std::string& text) {
    const std::int64_t number =
        rows.parse(0, "host", [&](const auto&) { return parse_integer(text); });
    if (number < 0 || number > kMostFlows) {
      rows.refuse(fmt::format("host {} does not exist", number), "number the hosts from 0");
    }
    return static_cast<HostId>(number);
  };
  message.source = host(ends.substr(0, arrow));
  message.destination = host(ends.substr(arrow + 2));
}

Message read_htsim_row(const RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                       Message message) {
  read_htsim_ends(rows, message);
  const std::vector<std::string>& fields = rows.fields();
  bool has_start = false;
  for (std::size_t i = 1; i < fields.size(); i += 2) {
    const std::string keyword = lowercase(fields[i]);
    if (keyword != "id" && keyword != "size" && keyword != "start") {
      rows.refuse("Weft does not read " + excerpt(fields[i]) + " in a connection",
                  "use only id, start and size");
    }
    if (i + 1 == fields.size()) rows.refuse(keyword + " has no value", "give it a number");
    if (keyword == "id") rows.parse(i + 1, "id", parse_integer);
    if (keyword == "size") message.bytes = rows.integer(i + 1, "size", 1, kLargestMessageBytes);
    if (keyword != "start") continue;
    has_start = true;
    if (!start_unit_ps && rows.parse(i + 1, "start", parse_real) != 0) {
      rows.refuse("the start is not 0, and htsim's programs read it in different units",
                  R"(set start_unit = "1us" (Ultra Ethernet) or "1ps" (NDP) in the traffic table)");
    }
    message.start_ps += rows.parse(i + 1, "start", [&](const std::string& text) {
      return parse_time_in(text, start_unit_ps.value_or(0));
    });
  }
  if (!has_start || message.bytes == 0) {
    rows.refuse("the connection lacks a start or a size", "write \"1->0 start 0 size 4096\"");
  }
  return message;
}

const Patterns::Entry kFromFile("file", [](SourceContext& context) {
  const Settings& settings = context.settings;
  RowReader rows = open_rows(settings, kFile, context.names);
  if (!rows.next()) rows.refuse("the file is empty", "add its header and flows");
  const std::string format = settings.get(kFormat, context.names);
  const auto start_unit_ps = settings.find(kStartUnit, context.names);
  const bool opens_with_word = std::isalpha(static_cast<unsigned char>(rows.fields()[0][0])) != 0;
  if (format == "htsim" || (format == "auto" && opens_with_word)) {
    return make_list_source(
        read_htsim_matrix(rows, start_unit_ps, context.prototype, context.fabric));
  }
  if (start_unit_ps) {
    throw settings.error(kStartUnit, {"an ns-3 flow list is in seconds", "remove the key"},
                         context.names);
  }
  std::optional<Ns3Dialect> dialect;
  if (format != "auto") dialect = format == "hpcc" ? Ns3Dialect::kHpcc : Ns3Dialect::kConweave;
  return make_list_source(read_ns3_flows(rows, dialect, context.prototype, context.fabric));
});

}  // namespace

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
    add_checked(messages, message, rows, fabric);
  }
  return messages;
}

std::vector<Message> read_htsim_matrix(RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                                       const Message& prototype, const TrafficContext& fabric) {
  const std::int64_t declared = read_htsim_header(rows);
  std::vector<Message> messages;
  for (bool has_row = !rows.fields().empty(); has_row; has_row = rows.next()) {
    add_checked(messages, read_htsim_row(rows, start_unit_ps, prototype), rows, fabric);
  }
  if (static_cast<std::int64_t>(messages.size()) != declared) {
    rows.refuse(
        fmt::format("the file has {} and declares {}",
                    counted(static_cast<std::int64_t>(messages.size()), "connection"), declared),
        "correct the Connections line");
  }
  return messages;
}

}  // namespace weft
