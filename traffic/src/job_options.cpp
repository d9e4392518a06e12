#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/collective_library.hpp>
#include <weft/traffic/detail/job_options.hpp>

namespace weft {
namespace {

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(kNumberFormats.size());
  for (const NumberFormat& format : kNumberFormats) names.emplace_back(format.name);
  return names;
}

const IntegerListParameter kRanks =
    declare("traffic.*.ranks", "all",
            "The hosts that take part, in order of rank. A single number means that many hosts, "
            "from host 0 on.")
        .between("0", "262144")
        .or_word("all")
        .when("traffic.*.pattern",
              collective_patterns_and({"training", "llm", "file", "multicast"}));

const ChoiceParameter kLibrary =
    job_key("library", "none",
            "The library that turns collectives into messages. `none` takes no time for GPUs or "
            "software, and so shows what the fabric allows. `nccl` does what NCCL does, with the "
            "times in the `nccl` table.")
        .one_from(CollectiveLibraries::names);

/// The algorithms that may reduce in the fabric's switches.
const std::vector<std::string> kAlgorithmsWithTrees{"sharp", "collnet_chain", "collnet_direct",
                                                    "nvls"};

std::vector<std::string> algorithms_other_than(const std::vector<std::string>& left_out) {
  std::set<std::string> names;
  for (const std::string& library : CollectiveLibraries::names()) {
    const std::vector<std::string>& own = CollectiveLibraries::traits(library).algorithms;
    names.insert(own.begin(), own.end());
  }
  for (const std::string& name : left_out) names.erase(name);
  return {names.begin(), names.end()};
}

const ChoiceParameter kAlgorithm =
    job_key(
        "algorithm", "ring",
        "The algorithm of the collective. In a workload, it is the algorithm of the all-reduces. "
        "`tree` is a double binary tree, and `sharp` reduces in the switches. Only the library "
        "`nccl` has `auto` and the `collnet` and `nvls` algorithms. Only the library `none` has "
        "the doubling algorithms and `multicast`, which is for broadcast and all-gather.")
        .one_from([] { return algorithms_other_than({}); })
        .default_when("traffic.*.library", "nccl", "auto")
        .default_when("traffic.*.pattern", "barrier", "recursive_doubling");

const ChoiceParameter kFallback =
    job_key("fallback", "ring",
            "The algorithm that a job uses instead if it gets no aggregation trees, or loses one.")
        .one_from([] {
          std::vector<std::string> left_out = kAlgorithmsWithTrees;
          left_out.emplace_back("multicast");
          return algorithms_other_than(left_out);
        })
        .default_when("traffic.*.library", "nccl", "auto")
        .default_when("traffic.*.pattern", "barrier", "recursive_doubling")
        .when("traffic.*.algorithm", kAlgorithmsWithTrees);

const ChoiceParameter kWhenFull =
    job_key("when_full", "fall_back",
            "What a job does while other jobs have the aggregation trees that it needs.")
        .one_of({"fall_back", "wait"})
        .when("traffic.*.algorithm", kAlgorithmsWithTrees);

const ChoiceParameter kType =
    declare("traffic.*.type", "float32", "The type of the buffer's elements.")
        .one_of(format_names())
        .when("traffic.*.pattern", collective_patterns_and({"training"}))
        .unless("traffic.*.pattern", {"barrier"});

const ChoiceParameter kOperator =
    declare("traffic.*.operator", "sum",
            "How elements are combined. The bitwise operators need an integer type.")
        .one_of({kOperatorNames.begin(), kOperatorNames.end()})
        .when("traffic.*.pattern", {"all_reduce", "reduce_scatter", "training"});

const IntegerParameter kChannels =
    job_key("channels", "auto",
            "With the library `none`, the number of queue pairs to each peer, which take the "
            "chunks in turn. `auto` is 2, or one for each adapter in a ring through servers. An "
            "aggregation tree has one queue pair, so under `sharp` this applies to the fallback. "
            "With `nccl`, the number of NCCL's channels; a small call uses fewer.")
        .between("1", "256")
        .or_word("auto")
        .unless("traffic.*.pattern", {"barrier"});

const IntegerListParameter kStragglers =
    job_key("stragglers", "none", "Ranks that come late to each collective, or to each step.")
        .between("0", "262143")
        .or_word("none");

const DurationParameter kStragglerDelay =
    job_key("straggler_delay", "100us", "How late the stragglers are.")
        .between("0ns", "1000s")
        .unless("traffic.*.stragglers", {"none"});

/// Converts the value of a choice to an enum. The enumerators must be in the same order as the
/// choice's words.
template <class Enum>
Enum chosen(const SourceContext& context, const ChoiceParameter& parameter) {
  const std::vector<std::string> names = parameter.declaration().words();
  return static_cast<Enum>(
      std::find(names.begin(), names.end(), context.settings.get(parameter, context.names)) -
      names.begin());
}

void check_messages(const SourceContext& context) {
  if (context.prototype.transport != ServiceType::kReliable ||
      context.prototype.operation == Operation::kRead) {
    throw ValueError("collectives write or send over reliable connections",
                     "remove op and transport");
  }
}

void check_algorithm(const SourceContext& context, const ChoiceParameter& parameter) {
  const std::string library = context.settings.get(kLibrary, context.names);
  const std::string name = context.settings.get(parameter, context.names);
  const std::vector<std::string>& known = CollectiveLibraries::traits(library).algorithms;
  if (std::count(known.begin(), known.end(), name) != 0) return;
  throw context.settings.error(
      parameter,
      {fmt::format("the library {} has no {}", excerpt(library), excerpt(name)),
       "choose another library, or use " + list_alternatives(known)},
      context.names);
}

}  // namespace

Declaration job_key(const std::string& name, const std::string& default_text,
                    const std::string& description) {
  return declare("traffic.*." + name, default_text, description)
      .when("traffic.*.pattern", collective_patterns_and({"training", "llm", "file"}));
}

std::vector<std::string> collective_patterns_and(const std::vector<std::string>& others) {
  std::vector<std::string> names(kCollectiveNames.begin(), kCollectiveNames.end());
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

std::vector<HostId> read_ranks(const SourceContext& context) {
  const std::int64_t hosts = context.fabric.host_count();
  const auto refuse = [&](const std::string& cause, const std::string& remedy) {
    throw context.settings.error(kRanks, {cause, remedy}, context.names);
  };
  std::vector<std::int64_t> listed =
      context.settings.find(kRanks, context.names).value_or(std::vector{hosts});
  if (listed.size() == 1) {
    listed.resize(listed.front());
    std::iota(listed.begin(), listed.end(), 0);
  }
  if (listed.size() < 2) refuse("there are fewer than 2 ranks", "give a count, or a list of hosts");
  std::vector<bool> is_taken(hosts);
  for (const std::int64_t host : listed) {
    if (host >= hosts)
      refuse(fmt::format("host {} does not exist", host),
             fmt::format("the fabric has hosts 0 to {}", hosts - 1));
    if (is_taken[host]) refuse(fmt::format("host {} is listed twice", host), "list each host once");
    is_taken[host] = true;
  }
  return {listed.begin(), listed.end()};
}

JobOptions::JobOptions(const SourceContext& context)
    : hosts(read_ranks(context)),
      library(context.settings.get(kLibrary, context.names)),
      algorithm(context.settings.get(kAlgorithm, context.names)),
      fallback(context.settings.get(kFallback, context.names)),
      waits_for_trees(context.settings.get(kWhenFull, context.names) == "wait"),
      reduction{kNumberFormats[chosen<std::size_t>(context, kType)],
                chosen<Operator>(context, kOperator)},
      channels(context.settings.find(kChannels, context.names)),
      straggler_delay_ps(context.settings.get(kStragglerDelay, context.names)) {
  const Settings& settings = context.settings;
  check_messages(context);
  check_algorithm(context, kAlgorithm);
  if (std::count(kAlgorithmsWithTrees.begin(), kAlgorithmsWithTrees.end(), algorithm) != 0)
    check_algorithm(context, kFallback);
  if (const auto late = settings.find(kStragglers, context.names))
    stragglers = {late->begin(), late->end()};
  keep_ranks(static_cast<Rank>(hosts.size()));
  if (is_bitwise(reduction.op) && reduction.format.is_float()) {
    throw settings.error(
        kOperator,
        {fmt::format("a bitwise operator does not apply to {}", reduction.format.name),
         R"(set an integer type, such as type = "uint32")"},
        context.names);
  }
}

void JobOptions::keep_ranks(Rank count) {
  hosts.resize(count);
  if (stragglers.empty() || *stragglers.rbegin() < count) return;
  throw ValueError(fmt::format("straggler {} is no rank", *stragglers.rbegin()),
                   fmt::format("use 0 to {}", count - 1));
}

}  // namespace weft
