#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/flow_files.hpp>
#include <weft/workloads/detail/htsim_matrix.hpp>

namespace weft {
namespace {

using Connection = HtsimMatrix::Connection;

constexpr std::int64_t kLargestId = 0xFFFFFFFF;

/// The header's counts, by keyword.
using Header = std::map<std::string, std::int64_t>;
/// For each keyword of a row, the index of the field that holds its value.
using Values = std::map<std::string, std::size_t>;

bool is_word(const std::string& field) {
  return std::isalpha(static_cast<unsigned char>(field.front())) != 0;
}

/// `Nodes` often exceeds the hosts in use, so it is not checked. Only the hosts that the rows name
/// must exist.
Header read_header(RowReader& rows) {
  const std::vector<std::string> keywords{"nodes", "connections", "triggers", "failures"};
  Header header;
  for (bool has_row = true; has_row && is_word(rows.fields().front()); has_row = rows.next()) {
    const std::string keyword = lowercase(rows.fields().front());
    if (keyword == "trigger" || keyword == "failure") break;
    if (std::count(keywords.begin(), keywords.end(), keyword) == 0) {
      rows.refuse(excerpt(rows.fields().front()) + " is no part of the header",
                  "give Nodes and Connections, then the rows");
    }
    rows.expect_layout("Keyword count");
    if (!header.emplace(keyword, rows.integer(1, "the count of " + keyword, 0, kMaxFlows)).second)
      rows.refuse(keyword + " is given twice", "remove one");
  }
  if (header["connections"] == 0)
    rows.refuse("the header has no count", "add a line such as \"Connections 16\"");
  return header;
}

void read_ends(const RowReader& rows, Message& message) {
  const std::string& ends = rows.fields().front();
  const std::size_t arrow = ends.find("->");
  if (arrow == std::string::npos) {
    rows.refuse(excerpt(ends) + " is not a connection", "write \"1->0 start 0 size 4096\"");
  }
  const auto host = [&](const std::string& text) {
    const std::int64_t number =
        rows.parse(0, "host", [&](const auto&) { return parse_integer(text); });
    if (number < 0 || number > kMaxFlows) {
      rows.refuse(fmt::format("host {} does not exist", number), "number the hosts from 0");
    }
    return static_cast<HostId>(number);
  };
  message.source = host(ends.substr(0, arrow));
  message.destination = host(ends.substr(arrow + 2));
}

/// Reads the keywords after a row's first field. `msg` may have no value.
Values values_in(const RowReader& rows, const std::vector<std::string>& keywords) {
  const std::vector<std::string>& fields = rows.fields();
  Values values;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    const std::string keyword = lowercase(fields[i]);
    if (std::count(keywords.begin(), keywords.end(), keyword) == 0)
      rows.refuse(excerpt(fields[i]) + " is no keyword here", "use " + list_alternatives(keywords));
    const bool has_value =
        i + 1 < fields.size() && (keyword == "switch_type" || !is_word(fields[i + 1]));
    if (!has_value && keyword != "msg") rows.refuse(keyword + " has no value", "give it one");
    if (!values.emplace(keyword, i += has_value ? 1 : 0).second)
      rows.refuse(keyword + " is given twice", "remove one");
  }
  return values;
}

void read_connection(const RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                     Message message, HtsimMatrix& matrix) {
  static const std::vector<std::string> kKeywords{
      "id", "msg", "prio", "start", "size", "trigger", "send_done_trigger", "recv_done_trigger"};
  read_ends(rows, message);
  const Values values = values_in(rows, kKeywords);
  const auto id_of = [&](const std::string& keyword) {
    return values.count(keyword) == 0
               ? 0
               : rows.integer(values.at(keyword), keyword, keyword == "id" ? 0 : 1, kLargestId);
  };
  if (values.count("size") == 0 || values.count("start") + values.count("trigger") != 1)
    rows.refuse("a connection needs a size, and either a start or a trigger",
                "write \"1->0 start 0 size 4096\"");
  message.bytes = rows.integer(values.at("size"), "size", 0, kLargestMessageBytes);
  if (message.bytes == 0) message.bytes = kEndlessBytes;
  message.channel = static_cast<std::uint32_t>(id_of("id"));
  message.shares_queue_pair = values.count("msg") != 0;
  message.tells_receiver = values.count("recv_done_trigger") != 0;
  if (message.tells_receiver && message.operation == Operation::kRead)
    rows.refuse("a read tells its responder nothing", "use send_done_trigger, or remove op");
  if (!message.shares_queue_pair) message.channel = 0;
  if (const auto start = values.find("start"); start != values.end()) {
    if (!start_unit_ps && rows.parse(start->second, "start", parse_real) != 0) {
      rows.refuse("the start is not 0, and htsim's programs read it in different units",
                  R"(set start_unit = "1us" (Ultra Ethernet) or "1ps" (NDP) in the traffic table)");
    }
    message.start_ps += rows.parse(start->second, "start", [&](const std::string& text) {
      return parse_time_in(text, start_unit_ps.value_or(0));
    });
  }
  matrix.has_priorities = matrix.has_priorities || values.count("prio") != 0;
  matrix.connections.push_back({message, id_of("trigger"), id_of("send_done_trigger"),
                                id_of("recv_done_trigger"), rows.origin().line});
}

void read_failure(const RowReader& rows, HtsimMatrix& matrix) {
  rows.expect_layout("failure switch_type AGG switch_id 0 link_id 0");
  const Values values = values_in(rows, {"switch_type", "switch_id", "link_id"});
  if (const std::string& type = rows.fields()[values.at("switch_type")]; lowercase(type) != "agg") {
    rows.refuse("htsim numbers only the uplinks of AGG switches, and this is " + excerpt(type),
                "remove the failure, and name its link in a [fault] table");
  }
  matrix.failures.push_back({rows.integer(values.at("switch_id"), "switch_id", 0, kLargestId),
                             rows.integer(values.at("link_id"), "link_id", 0, kLargestId),
                             rows.origin()});
}

void read_trigger(const RowReader& rows, HtsimMatrix& matrix) {
  const std::vector<std::string>& fields = rows.fields();
  const std::string kind = fields.size() > 3 ? lowercase(fields[3]) : "";
  rows.expect_layout(kind == "barrier" ? "trigger id 1 barrier count 2" : "trigger id 1 oneshot");
  if (lowercase(fields[1]) != "id" ||
      (kind == "barrier" ? lowercase(fields[4]) != "count"
                         : kind != "oneshot" && kind != "multishot"))
    rows.refuse("this is no trigger",
                R"(write "trigger id 1" and then "oneshot", "multishot" or "barrier count 2")");
  const std::int64_t id = rows.integer(2, "id", 1, kLargestId);
  const HtsimMatrix::Trigger trigger{
      kind == "multishot", kind == "barrier" ? rows.integer(5, "count", 1, kMaxFlows) : 1};
  if (!matrix.triggers.emplace(id, trigger).second)
    rows.refuse(fmt::format("trigger {} is defined twice", id), "give each its own id");
}

void link_triggers(HtsimMatrix& matrix) {
  for (std::size_t index = 0; index < matrix.connections.size(); ++index) {
    Connection& connection = matrix.connections[index];
    connection.message.tag = index;
    for (const std::int64_t id :
         {connection.trigger, connection.send_done_trigger, connection.recv_done_trigger}) {
      if (id == 0 || matrix.triggers.count(id) != 0) continue;
      throw InputError({matrix.name, connection.line}, fmt::format("trigger {} is not defined", id),
                       fmt::format("add \"trigger id {} oneshot\"", id));
    }
    if (connection.trigger != 0) matrix.triggers[connection.trigger].targets.push_back(index);
  }
}

void check_count(const RowReader& rows, std::size_t found, std::int64_t declared,
                 const std::string& noun) {
  if (static_cast<std::int64_t>(found) == declared) return;
  rows.refuse(fmt::format("the file has {} and declares {}",
                          counted(static_cast<std::int64_t>(found), noun), declared),
              "correct the header's count");
}

}  // namespace

HtsimMatrix read_htsim_matrix(RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                              const Message& prototype, const TrafficContext& fabric) {
  Header header = read_header(rows);
  HtsimMatrix matrix{rows.origin().source};
  for (bool has_row = !rows.fields().empty(); has_row; has_row = rows.next()) {
    const std::string first = lowercase(rows.fields().front());
    if (first == "trigger") {
      read_trigger(rows, matrix);
    } else if (first == "failure") {
      read_failure(rows, matrix);
    } else {
      read_connection(rows, start_unit_ps, prototype, matrix);
      check_flow(matrix.connections.back().message, rows, fabric);
    }
  }
  check_count(rows, matrix.connections.size(), header["connections"], "connection");
  check_count(rows, matrix.triggers.size(), header["triggers"], "trigger");
  check_count(rows, matrix.failures.size(), header["failures"], "failure");
  link_triggers(matrix);
  return matrix;
}

}  // namespace weft
