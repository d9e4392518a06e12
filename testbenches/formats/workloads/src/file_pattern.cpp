// The traffic pattern `file`. It detects a file's format, and calls the reader for that format.

#include <algorithm>
#include <cctype>
#include <utility>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/goal_schedule.hpp>
#include <weft/workloads/detail/chakra_trace.hpp>
#include <weft/workloads/detail/flow_files.hpp>
#include <weft/workloads/detail/htsim_matrix.hpp>
#include <weft/workloads/detail/simai_workload.hpp>

namespace weft {
namespace {

const PathParameter kFile =
    declare("traffic.*.file", "",
            "The file to read: a flow list, connection matrix, schedule or workload. For a Chakra "
            "trace, give any one of its files, or their common prefix.")
        .when("traffic.*.pattern", {"file"});

const ChoiceParameter kFormat =
    declare("traffic.*.format", "auto",
            "The file's format. `auto` cannot tell `hpcc` from `ns3_rdma`, which both have six "
            "columns. `ns3_rdma` gives sizes in packets of `link.mtu`.")
        .one_of(
            {"auto", "hpcc", "conweave", "ns3_rdma", "htsim", "goal", "simai", "chakra", "weft"})
        .when("traffic.*.pattern", {"file"});

const DurationParameter kStartUnit =
    declare("traffic.*.start_unit", "none",
            "The unit of an htsim matrix's start times, such as `1us` or `1ps`.")
        .between("1ps", "1s")
        .or_word("none")
        .when("traffic.*.pattern", {"file"});

/// Guesses the format from the file's first word. "ns3" stands for any of the ns-3 dialects.
std::string format_of(const std::string& word) {
  if (word == "num_ranks" || word == "rank" || word.front() == '/') return "goal";
  if (word == "src") return "weft";
  if (std::isalpha(static_cast<unsigned char>(word.front())) == 0) return "ns3";
  const bool is_of_matrix =
      word == "nodes" || word == "connections" || word == "triggers" || word == "failures";
  return is_of_matrix ? "htsim" : "simai";
}

bool is_for_pattern(const Declaration& declaration, const std::string& pattern) {
  return std::any_of(declaration.conditions.begin(), declaration.conditions.end(),
                     [&](const Condition& condition) {
                       return condition.key == "traffic.*.pattern" && !condition.negated &&
                              std::count(condition.values.begin(), condition.values.end(),
                                         pattern) != 0;
                     });
}

bool is_read_by(const Declaration& declaration, const std::string& format) {
  const std::string key = declaration.key.substr(std::string_view("traffic.*.").size());
  if (key == "file" || key == "format") return true;
  if (key == "start_unit") return format == "htsim";
  if (key == "eager_limit") return format == "goal";
  if (is_chakra_key(declaration.key)) return format == "chakra";
  // A Chakra trace reads the keys of a collective. A SimAI workload reads those of training too.
  if (format == "chakra") return is_for_pattern(declaration, "all_reduce");
  return format == "simai" || (key == "ranks" && format == "goal");
}

/// Refuses keys that the file's format does not read. That is known only once the file has been
/// opened.
void refuse_idle_keys(const SourceContext& context, const std::string& format) {
  for (const auto& [declared_key, declaration] : declarations()) {
    if (!starts_with(declared_key, "traffic.*.") || !is_for_pattern(declaration, "file")) continue;
    const std::string key = Settings::fill_names(declared_key, context.names);
    if (!context.settings.is_changed(key) || is_read_by(declaration, format)) continue;
    throw context.settings.error(
        key, {"it has no effect on a file in " + format + " format", "remove the key"});
  }
}

std::unique_ptr<Source> read_workload(const SourceContext& context, RowReader& rows) {
  JobOptions options(context);
  SimaiWorkload workload = read_simai_workload(rows, static_cast<Rank>(options.hosts.size()));
  options.keep_ranks(workload.gpus);
  options.reduction.format = kUint8;  // a workload gives only bytes
  return make_training(context, std::move(options), std::move(workload.step));
}

const Patterns::Shipped kFromFile("file", [](SourceContext& context) {
  const Settings& settings = context.settings;
  const std::string path = settings.get(kFile, context.names);
  std::string format = settings.get(kFormat, context.names);
  if (format == "chakra" || (format == "auto" && !chakra_files(path).empty())) {
    refuse_idle_keys(context, "chakra");
    return make_chakra_source(context, path);
  }
  RowReader rows = open_rows(settings, kFile, context.names);
  const std::string first_word = rows.peek_word();
  if (first_word.empty()) rows.refuse("the file is empty", "add its header and flows");
  if (format == "auto") format = format_of(first_word);
  refuse_idle_keys(context, format);
  if (format == "goal") {
    const std::vector<HostId> hosts = read_ranks(context);
    return make_goal_source(context, read_goal(std::move(rows), static_cast<Rank>(hosts.size())),
                            hosts);
  }
  rows.next();
  if (format == "weft") return make_flow_table_source(rows, context);
  if (format == "simai") return read_workload(context, rows);
  if (format == "htsim")
    return make_htsim_source(read_htsim_matrix(rows, settings.find(kStartUnit, context.names),
                                               context.prototype, context.fabric));
  std::optional<Ns3Dialect> dialect;
  if (format == "hpcc") dialect = Ns3Dialect::kHpcc;
  if (format == "conweave") dialect = Ns3Dialect::kConweave;
  if (format == "ns3_rdma") dialect = Ns3Dialect::kNs3Rdma;
  return make_ns3_source(rows, dialect, context);
});

}  // namespace
}  // namespace weft
