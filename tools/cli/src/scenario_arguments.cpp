// The arguments of the commands that run or inspect one scenario.

#include <array>
#include <memory>

#include "command_arguments.hpp"
#include "explain_command.hpp"
#include "scenario_commands.hpp"

namespace weft {

void add_run(CLI::App& app, CommandLine& options) {
  const auto traces = std::make_shared<TraceRequest>();
  const auto threading = std::make_shared<ThreadOptions>();
  CLI::App* run = add_scenario_command(app, "run", options, [&options, traces, threading] {
    return run_command(options.scenario, options.study.out_folder, *traces, *threading);
  });
  add_json(run, options.scenario.json);
  CLI::Option* out =
      add_out(run, options, "summary.json, scenario.toml, flows.csv, ports.csv and report.html");
  run->add_option("--sample", traces->sample_interval,
                  "Write series.csv, with one row for each interval of this length")
      ->type_name("TIME")
      ->needs(out);
  CLI::Option* trace =
      add_repeatable(
          run, "--trace", traces->traced_ports, "DEVICE[:PORT]",
          "Record the queues, credits and pauses of a device or port in trace.vcd and series.csv")
          ->needs(out);
  add_list(run, "--lanes", traces->lanes, "N,N,...",
           "The lanes or priorities to trace (default: those that the scenario names)")
      ->needs(trace);
  run->add_option("--capture", traces->captured_port,
                  "Write the frames on this port's link to capture.pcap")
      ->type_name("DEVICE[:PORT]")
      ->needs(out);
  add_text(run, "--trace-ranks", traces->ranks,
           "Record the computation and calls of these ranks in timeline.json, for Perfetto")
      ->type_name("all|N,N-N,...")
      ->needs(out);
  CLI::Option* flows =
      add_text(run, "--trace-flows", traces->flows,
               "Record the packets of these flows in timeline.json, stage by stage, and plot "
               "their senders' rates, windows and round trips")
          ->type_name("all|N,N-N,...")
          ->needs(out);
  run->add_option("--packets", traces->packets,
                  "Which packets of each traced flow to record (default: " + traces->packets + ")")
      ->type_name("all|N,N-N,...")
      ->needs(flows);
  add_count(run, "--threads", kMaxThreads,
            "The number of threads (default: as many cores as make the run faster)",
            [threading](int threads) { threading->threads = threads; });
  add_count(run, "--partitions", kMaxPartitions,
            "The number of partitions of the fabric (default: one per thread). Without --threads, "
            "one thread runs them all",
            [threading](int partitions) { threading->partitions = partitions; });
}

// Also adds `explain-task`, which only the child process of `explain` runs.
void add_explain(CLI::App& app, CommandLine& options) {
  const auto choice = std::make_shared<ExplainOptions>();
  CLI::App* explain = add_scenario_command(app, "explain", options, [&options, choice] {
    return explain_command(options.scenario, *choice);
  });
  CLI::App* task = add_unlisted_command(app, "explain-task", options, [&options, choice] {
    return explain_task(options.scenario, *choice);
  });
  CLI::Option* flow =
      add_text(
          explain, "--flow", choice->flow,
          "The flow to follow, as numbered in flows.csv (default: the one that lost most time)")
          ->type_name("N");
  add_text(explain, "--traffic", choice->traffic,
           "Follow this traffic's slowest flow, or a job's critical path")
      ->type_name("TRAFFIC")
      ->excludes(flow);
  add_text(with_scenario(task, options), "--traffic", choice->traffic, "");
  add_json(explain, options.scenario.json);
}

void add_inspections(CLI::App& app, CommandLine& options) {
  const ScenarioOptions& scenario = options.scenario;
  add_json(
      add_scenario_command(app, "check", options, [&scenario] { return check_command(scenario); }),
      options.scenario.json);
  add_scenario_command(app, "topology", options,
                       [&scenario] { return topology_command(scenario); });
  const auto ends = std::make_shared<std::array<std::string, 2>>();
  CLI::App* route = add_scenario_command(app, "route", options, [&scenario, ends] {
    return route_command(scenario, ends->front(), ends->back());
  });
  route->add_option("FROM", ends->front(), "The source host, by number or name")
      ->required()
      ->type_name("");
  route->add_option("TO", ends->back(), "The destination host")->required()->type_name("");
}

}  // namespace weft
