#include "scenario_commands.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/huge_pages.hpp>
#include <weft/base/thread_pool.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/fabric/detail/topology_text.hpp>
#include <weft/harness/forecast.hpp>
#include <weft/harness/result_folder.hpp>
#include <weft/report/run_report.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/traces/detail/traces.hpp>

#include "run_progress.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

RunPlan plan_from(const ScenarioOptions& options) {
  return RunPlan(load_scenario(options.path, options.assignments));
}

/// Prints the warnings that are not yet in `printed`, and adds them to it.
void print_warnings(const Findings& findings, std::set<std::string>& printed) {
  for (const Finding& finding : findings) {
    if (is_warning(finding) && printed.insert(describe(finding)).second)
      print_message("warning: " + describe(finding));
  }
}

void print_ledgers_if_unsafe(const Findings& findings) {
  if (std::none_of(findings.begin(), findings.end(), warns_of_lossless_drop)) return;
  for (const Finding& finding : findings) {
    if (finding.kind == "ledger") print_message("memory: " + describe(finding));
  }
}

/// All that `run --out` writes.
struct RunFiles {
  RunFiles(const std::string& path, const TraceRequest& request, Testbench& bench)
      : folder(path, bench),
        page(folder.add("report.html")),
        traces(request, folder, bench),
        recorder(bench) {}

  ResultFolder folder;
  OutputFile& page;
  Traces traces;
  RunRecorder recorder;
};

Result simulate(Testbench& bench, std::optional<RunFiles>& files) {
  std::vector<Probe*> probes;
  if (files) {
    probes = files->traces.probes();
    probes.push_back(&files->recorder);
  }
  ProgressLine line;
  RunProgress progress(bench);
  const auto carry_on = [&] {
    gather_heap_on_huge_pages();
    line.update([&] { return progress.describe(); });
    return !was_interrupted() && !(files && files->folder.has_failed());
  };
  return run_alone(bench, carry_on, probes);
}

}  // namespace

RunPlan plan_to_run(const ScenarioOptions& options) {
  RunPlan plan = plan_from(options);
  if (plan.sources.empty() && plan.fabric.own_sources().empty()) {
    throw InputError({options.path}, "there is no traffic to run", "add a [traffic.NAME] table");
  }
  plan.names_blocks = false;
  return plan;
}

int run_command(const ScenarioOptions& options, const std::optional<std::string>& out_folder,
                const TraceRequest& traces, const ThreadOptions& threading) {
  if (threading.partitions && threading.threads > threading.partitions) {
    throw InputError({"--partitions"}, "each thread needs a partition of its own",
                     "give at least as many as --threads");
  }
  RunPlan plan = plan_to_run(options);
  plan.threads = threading.threads;
  if (threading.partitions) {
    plan.partitions = static_cast<PartitionId>(*threading.partitions);
    plan.threads = threading.threads.value_or(1);
  }
  Traces::prepare(traces, plan);
  if (plan.fabric.has_packets) {
    reserve_heap(static_cast<std::size_t>(RunEstimate::device_bytes(plan.fabric.topology)),
                 plan.threads.value_or(usable_cores()));
  }
  Testbench bench("weft", std::move(plan));
  bench.mute_reports();
  if ((threading.threads > 1 || threading.partitions > 1) &&
      !bench.partition_map().why_uncut().empty())
    print_message("this run has one partition and one thread, because " +
                  bench.partition_map().why_uncut());
  catch_interrupts();
  std::optional<RunFiles> files;
  if (out_folder) files.emplace(*out_folder, traces, bench);
  std::set<std::string> warned;
  print_warnings(bench.plan().findings, warned);
  print_ledgers_if_unsafe(bench.plan().findings);

  const Result result = simulate(bench, files);
  const HostUsage usage = HostUsage::measure(bench.wheel().partitions());
  const auto write_files = [&] {
    if (files) {
      for (const std::string& warning : files->traces.finish(result.end_ps))
        print_message("warning: " + warning);
      files->page.write(run_page(bench, files->recorder, result, files->traces.flows()));
      files->folder.finish(result, usage);
    }
    print_warnings(result.findings, warned);
  };
  print_after(write_files, options.json ? summary_json(result, usage)
                                        : run_summary(bench.plan(), result, usage));
  return result.exit_status();
}

int check_command(const ScenarioOptions& options) {
  const RunPlan plan = plan_from(options);
  const Result planned = result_of_plan(plan);
  Findings warnings;  // without loops, which the summary prints anyway
  std::copy_if(planned.findings.begin(), planned.findings.end(), std::back_inserter(warnings),
               [](const Finding& finding) { return finding.kind == "warning"; });
  std::set<std::string> warned;
  print_warnings(warnings, warned);
  print(options.json ? check_json(plan, planned) : check_summary(plan, planned));
  return kExitPassed;
}

int topology_command(const ScenarioOptions& options) {
  print(graphviz_of(plan_from(options).fabric.topology));
  return kExitPassed;
}

int route_command(const ScenarioOptions& options, const std::string& source,
                  const std::string& destination) {
  const RunPlan plan = plan_from(options);
  const auto host_in = [](const std::string& text) {
    const std::int64_t number = parse_integer(starts_with(text, "host") ? text.substr(4) : text);
    if (number < 0 || number > kMaxHosts)
      throw ValueError(excerpt(text) + " is no host", "give a number from 0");
    return static_cast<HostId>(number);
  };
  try {
    print(describe_route(plan.fabric, host_in(source), host_in(destination)));
  } catch (const ValueError& error) {
    throw error.at({});
  }
  return kExitPassed;
}

}  // namespace weft
