// The keys of a Chakra trace, and the source that replays it.

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/workloads/detail/chakra_trace.hpp>

#include "chakra_reader.hpp"
#include "group_lists.hpp"

namespace weft {
namespace {

Declaration chakra_key(const std::string& name, const std::string& default_text,
                       const std::string& description) {
  return declare("traffic.*." + name, default_text, description)
      .when("traffic.*.pattern", {"file"});
}

const PathParameter kGroupFile =
    chakra_key("groups", "none", "A JSON file with the ranks of a Chakra trace's process groups.")
        .or_word("none");

const FlagParameter kReplicate = chakra_key("replicate", "false",
                                            "Makes every rank in `ranks` replay the same file of a "
                                            "Chakra trace, as in a data-parallel job.");

const FlagParameter kCtrlDeps =
    chakra_key("ctrl_deps", "false",
               "Makes a Chakra node wait for its control dependencies too. Leave it off for a "
               "trace from PyTorch, where they are the node's callers.");

const RealParameter kRooflineTflops =
    chakra_key("roofline.tflops", "none",
               "A GPU's compute rate in TFLOP/s. If set, a Chakra node's time comes from its "
               "`num_ops`, and not from its duration.")
        .between("0.001", "1000000")
        .or_word("none");

const RateParameter kRooflineMemory =
    chakra_key(
        "roofline.memory_rate", "none",
        "A GPU's memory bandwidth. If set, a Chakra node's time comes from its `tensor_size`. If "
        "`roofline.tflops` is set too, the node takes the longer of the two times.")
        .between("1Gbps", "10000Tbps")
        .or_word("none");

constexpr Limit kTraceRanks{"the trace", 65'536, "ranks", "use fewer"};

ChakraOptions chakra_options_of(const SourceContext& context) {
  ChakraOptions options{context.settings.get(kCtrlDeps, context.names)};
  if (const auto tflops = context.settings.find(kRooflineTflops, context.names))
    options.flops = *tflops * 1e12;
  if (const auto rate = context.settings.find(kRooflineMemory, context.names))
    options.memory_bytes_per_second = ratio(*rate, 8);
  return options;
}

/// Returns the files in order of rank. With `replicates` there is only one: the named file, or else
/// the first with that prefix.
std::vector<std::string> files_to_read(const std::string& path, bool replicates) {
  const std::map<std::int64_t, std::string> files = chakra_files(path);
  std::error_code error;
  if (files.empty() || (replicates && std::filesystem::is_regular_file(path, error))) return {path};
  if (replicates) return {files.begin()->second};
  std::vector<std::string> paths;
  for (const auto& [rank, file] : files) {
    if (rank != static_cast<std::int64_t>(paths.size())) {
      throw InputError(
          {file}, fmt::format("this is rank {}'s file, and rank {} has none", rank, paths.size()),
          "put that beside it, or set replicate = true for every rank to replay one");
    }
    paths.push_back(file);
  }
  return paths;
}

/// Refuses a trace of one rank that has collectives. It would run with no traffic, which the user
/// cannot have meant.
void refuse_lone_rank(const ExecutionTrace& trace) {
  const std::vector<TraceNode>& nodes = trace.graphs.front().nodes;
  const auto collective = std::find_if(nodes.begin(), nodes.end(),
                                       [](const TraceNode& node) { return node.is_collective(); });
  if (collective == nodes.end()) return;
  throw trace.error(trace.graphs.front(), static_cast<TraceNode::Index>(collective - nodes.begin()),
                    {"it is a collective, and the trace has the file of only one rank",
                     "put the other ranks' files beside it, or set replicate = true for every "
                     "rank to replay this one"});
}

}  // namespace

bool is_chakra_key(const std::string& declared_key) {
  const std::array keys{&kGroupFile.declaration(), &kReplicate.declaration(),
                        &kCtrlDeps.declaration(), &kRooflineTflops.declaration(),
                        &kRooflineMemory.declaration()};
  return std::any_of(keys.begin(), keys.end(),
                     [&](const Declaration* known) { return known->key == declared_key; });
}

std::unique_ptr<Source> make_chakra_source(const SourceContext& context, const std::string& path) {
  const Settings& settings = context.settings;
  JobOptions options(context);
  options.reduction.format = kUint8;  // a trace gives only bytes
  const auto hosts = static_cast<Rank>(options.hosts.size());
  const bool replicates = settings.get(kReplicate, context.names);
  const std::vector<std::string> files = files_to_read(path, replicates);
  const Rank ranks = replicates ? hosts : static_cast<Rank>(files.size());
  kTraceRanks.check(ranks, {path});
  if (ranks > hosts) {
    throw InputError(
        {path}, fmt::format("the trace has {} ranks, and there are {} hosts for it", ranks, hosts),
        "use a larger fabric");
  }

  ExecutionTrace trace(ranks);
  try {
    if (const auto groups = settings.find(kGroupFile, context.names))
      read_group_file(*groups, trace.groups);
  } catch (const ValueError& error) {
    throw settings.error(kGroupFile, error, context.names);
  }
  const ChakraOptions how = chakra_options_of(context);
  ChakraReader reader(trace, how);
  for (const std::string& file : files)
    reader.read(file, static_cast<Rank>(trace.graphs.size()), replicates ? ranks : 1);

  if (std::all_of(trace.graphs.begin(), trace.graphs.end(),
                  [](const TraceGraph& graph) { return graph.nodes.empty(); }))
    throw InputError({path}, "the trace has no nodes", "convert it again");
  if (ranks == 1) refuse_lone_rank(trace);
  if ((how.flops || how.memory_bytes_per_second) && !reader.has_used_roofline()) {
    const Declaration& key =
        how.flops ? kRooflineTflops.declaration() : kRooflineMemory.declaration();
    throw settings.error(Settings::fill_names(key.key, context.names),
                         {"it has no effect, since no GPU node has a num_ops or tensor_size for it",
                          "remove the key"});
  }
  if (ranks < hosts &&
      settings.is_changed(Settings::fill_names("traffic.*.ranks", context.names))) {
    trace.warnings.push_back(fmt::format(
        "the trace has the files of {}, so it runs on only that many of the {} in ranks",
        counted(ranks, "rank"), hosts));
  }
  if (settings.find(kGroupFile, context.names) &&
      std::all_of(trace.group_names.begin(), trace.group_names.end(),
                  std::mem_fn(&std::string::empty)))
    trace.warnings.emplace_back("no collective has a pg_name, so the groups file is not used");
  options.keep_ranks(ranks);
  return make_trace_source(context, std::move(options), std::move(trace));
}

}  // namespace weft
