#include "help.hpp"

#include <map>
#include <vector>

namespace weft {
namespace {

/// A test runs each example in a folder that holds the shipped scenarios.
Help help_of(const std::string& purpose, const std::vector<std::string>& examples,
             const std::string& note = "") {
  std::string footer = "Examples, with the scenarios that `weft examples --out .` copies:\n";
  for (const std::string& example : examples) footer += "  weft " + example + "\n";
  return {purpose, note.empty() ? footer : footer + "\n" + note};
}

}  // namespace

Help program_help() {
  return help_of(
      "Cycle-approximate models of AI-fabric switches and adapters.",
      {"examples", "run incast_leaf_spine.toml --set link.length=100m --out results",
       "size studies/buffer_port.toml --find switch.pfc.headroom",
       "sweep incast_leaf_spine.toml --vary link.length=5m,100m --out sweep", "params switch.pfc",
       "run --help"},
      "Exit status: 0 passed, 1 an expectation failed, 2 bad input, 3 stalled, 130 interrupted.");
}

Help command_help(const std::string& command) {
  static const std::map<std::string, Help> kHelps{
      {"run",
       help_of("Simulate a scenario",
               {"run incast_leaf_spine.toml",
                "run incast_leaf_spine.toml --set hca.congestion=timely --out results",
                "run slow_host.toml --out traces --sample 1us --trace switch0:0 --capture host0",
                "run incast_dcqcn.toml --out timeline --trace-flows 0,1 --packets 0-3,500"})},
      {"check", help_of("Validate a scenario and print its buffer allocation",
                        {"check incast_leaf_spine.toml",
                         "check incast_leaf_spine.toml --set link.length=300m --json"})},
      {"topology", help_of("Print a scenario's topology for Graphviz",
                           {"topology incast_leaf_spine.toml > fabric.dot"})},
      {"route",
       help_of("Print the route between two hosts", {"route incast_leaf_spine.toml host15 host0"})},
      {"test", help_of("Run scenarios and check their expectations",
                       {"test collapse --junit report.xml",
                        "test slow_host.toml --seeds 3 --baseline baseline.json --record",
                        "test slow_host.toml --seeds 3 --baseline baseline.json --tolerance 0.05",
                        "test collapse --seeds 100 --slurm --sbatch=--time=10"})},
      {"random", help_of("Make and run random scenarios, and report their coverage",
                         {"random --count 5 --seed 100 --out random",
                          "random --count 10000 --out random --slurm --sbatch=--time=10"})},
      {"size",
       help_of(
           "Find the minimum or maximum value of a key at which the expectations hold",
           {"size studies/buffer_port.toml --find switch.pfc.headroom --over link.length=5m,300m",
            "size tag_limit.toml --find hca.pcie.tags --to 32 --out sizing",
            "size studies/buffer_port.toml --set switch.pfc.headroom=500KB --find link.length "
            "--greatest"},
           "The status is 1 if no value passes.")},
      {"headroom",
       help_of("Size and explain PFC headroom, or InfiniBand's lane buffer",
               {"headroom slow_host.toml",
                "headroom slow_host.toml --rate 100Gbps,200Gbps --length 5m --out headroom"})},
      {"characterize",
       help_of("Measure one switch's throughput, latency and bursts, as a tester does",
               {"characterize incast_leaf_spine.toml --device spine0 --frames 256,imix",
                "characterize slow_host.toml --pattern mesh --frames 1518 --out tester"})},
      {"compare-rtl",
       help_of("Run the same traffic through RTL and the model, and fit the model to it",
               {"compare-rtl rtl/switch.toml --as-given",
                "compare-rtl rtl/switch.toml --sizes 64,1024 --loads 0.5 --packets 500 --out fit"},
               "The status is 1 if the model, once fitted, does not agree with the RTL.")},
      {"calibrate", help_of("Fit a scenario to what nccl-tests or perftest measured",
                            {"calibrate calibrate.toml inputs/h100_all_reduce.csv --out fit",
                             "calibrate fit/fitted.toml inputs/h100_all_reduce.csv --no-fit"})},
      {"zoom",
       help_of(
           "Write a packet-level scenario for a short stretch of a flow-level run",
           {"zoom incast_leaf_spine.toml --out worst",
            "zoom ecmp_collides.toml --from 20us --to 60us --device leaf0 --out leaf"},
           "The scenario may be written for flow level or packet level. It is run at flow level.")},
      {"explain",
       help_of("Say where a flow's or a collective's time went, by cause and place",
               {"explain incast_leaf_spine.toml", "explain incast_leaf_spine.toml --flow 3 --json",
                "explain collapse/3_pause_storm.toml --traffic victim"})},
      {"sweep",
       help_of("Run a grid of settings over seeds",
               {"sweep incast_leaf_spine.toml --vary link.length=5m,100m --seeds 2 --out sweep",
                "sweep incast_leaf_spine.toml --seeds 500 --slurm --sbatch=--time=10 --out seeds"},
               "The same command resumes a sweep that was interrupted.")},
      {"compare",
       help_of(
           "Put stored results side by side",
           {"run slow_host.toml --out near", "run slow_host.toml --set link.length=100m --out far",
            "compare near far --out both"},
           "The other designs are compared with the first. Folders that differ only "
           "in their seeds\ncount as one design. Each point of a sweep is a design of its own.")},
      {"optimize",
       help_of("Find the best trade-offs (the Pareto front) among the designs that pass",
               {"optimize studies/area.toml --vary switch.buffer.size=1MiB..16MiB --runs 10 "
                "--minimize area.buffer_mm2 fct.p99_ns --out front",
                "optimize studies/dma.toml --vary hca.pcie.tags=16..512:16 --maximize goodput_gbps "
                "--slurm --out best"},
               "The same command resumes a search. The status is 1 if no design passes.")},
      {"params", help_of("List the scenario keys and the presets",
                         {"params switch.pfc", "params hca.preset", "params --metrics drops"})},
      {"examples", help_of("List, print or copy the shipped scenarios",
                           {"examples", "examples all_reduce", "examples mixed_rates --out mine",
                            "examples --out all"},
                           "A copy has the input files that it needs, and overwrites nothing.")},
      {"completion",
       help_of(
           "Print the script with which a shell completes this program's arguments",
           {"completion bash > weft.bash", "completion zsh > _weft", "completion fish > weft.fish"},
           "To try it in this shell: `source <(weft completion bash)`, or likewise with zsh.\n"
           "In fish: `weft completion fish | source`.")}};
  return kHelps.at(command);
}

}  // namespace weft
