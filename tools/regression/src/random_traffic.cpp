#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/traffic/detail/collective_plan.hpp>

#include "random_draft.hpp"

namespace weft {
namespace {

void add_priority(RandomDraft& draft, const std::string& table) {
  if (draft.has_lane_steps || !draft.has_switches || !draft.chance(0.3)) return;
  const int priority = draft.set(table + "priority", draft.one_of({1, 3, 4, 4}));
  if (priority == 1 && !draft.is_infiniband) draft.allow_lossy_priority();
}

/// Returns the number of flows.
int add_flow_list(RandomDraft& draft, const std::string& table, int bytes) {
  std::vector<std::string> flows(draft.between(1, 12));
  for (std::string& flow : flows) {
    const int source = draft.between(0, draft.hosts - 1);
    const int destination = (source + draft.between(1, draft.hosts - 1)) % draft.hosts;
    flow = fmt::format(R"({{ src = {}, dst = {}, size = {}, start = "{}ns" }})", source,
                       destination, bytes, draft.between(0, 3000));
  }
  draft.write(table + "flows", fmt::format("[\n  {}]", fmt::join(flows, ",\n  ")));
  return static_cast<int>(flows.size());
}

/// Writes the keys that are specific to a pattern, and returns the number of flows that they make.
int add_pattern_keys(RandomDraft& draft, const std::string& table, const std::string& pattern,
                     int bytes, bool reads) {
  if (pattern == "flows") return add_flow_list(draft, table, bytes);
  draft.set(table + "size", bytes);
  if (pattern == "incast") return draft.hosts - 1;
  if (pattern == "shift") draft.set(table + "offset", draft.between(1, draft.hosts - 1));
  if (pattern == "shift" || pattern == "permutation") return draft.hosts;
  int flows = draft.set(table + "iterations", draft.between(1, 10));
  if (pattern == "latency") return reads ? flows : 2 * flows;
  flows *= draft.set(table + "queue_pairs", draft.one_of({1, 1, 2}));
  draft.may_set(0.3, table + "outstanding", {1, 3});
  return draft.may_set(0.3, table + "bidirectional", {true}) ? 2 * flows : flows;
}

void add_flows(RandomDraft& draft, const std::string& table) {
  const std::string pattern = draft.set(
      table + "pattern", draft.one_of({"incast", "incast", "incast", "permutation", "shift",
                                       "flows", "bandwidth", "bandwidth", "latency"}));
  // A ping-pong test must be reliable, since it would stall on a lost message.
  const std::string transport = draft.set(
      table + "transport",
      draft.is_ultra_ethernet
          ? draft.one_of({"rc", "rud", "rod", "rudi", pattern == "latency" ? "rud" : "uud"})
      : pattern == "latency" ? "rc"
                             : draft.one_of({"rc", "rc", "rc", "rc", "uc", "ud"}));
  const bool is_datagram = transport == "ud" || transport == "uud";
  const bool is_reliable = !is_datagram && transport != "uc";
  const std::string operation = draft.set(
      table + "op", is_datagram
                        ? "send"
                        : draft.one_of({"write", "write", transport == "rudi" ? "write" : "send",
                                        is_reliable ? "read" : "send"}));
  const int packets = is_datagram ? 1 : draft.one_of({1, 8, 60});
  const int bytes = draft.between(1, packets * draft.mtu_bytes);
  const int flows = add_pattern_keys(draft, table, pattern, bytes, operation == "read");
  draft.expect_flows(table, flows);
  draft.set_microseconds(table + "start", 0, 5);
  add_priority(draft, table);
  draft.may_set(0.15, table + "segments", {2, 7});
  if (operation != "read") draft.may_set(0.15, table + "inline", {"512B"});
  if (draft.may_set(0.3, table + "verify", {true}) && is_reliable)
    draft.min_checked_bytes += Bytes{flows} * bytes;
}

void add_heavy_incast(RandomDraft& draft) {
  const int senders = std::min(draft.hosts - 1, 6);
  draft.set("traffic.heavy.pattern", "incast");
  draft.set("traffic.heavy.senders", senders);
  draft.set("traffic.heavy.size", draft.between(20, 50) * draft.mtu_bytes);
  draft.expect_flows("traffic.heavy.", senders);
}

/// Adds traffic that lasts until the stop time. Unreliable flows finish at their senders, so some
/// finish however early the run stops. The fabric needs a third host for that, since faults may
/// block the first two.
void add_endless_flows(RandomDraft& draft) {
  draft.is_cut_off = true;
  const int packet_ns = 8 * draft.mtu_bytes / draft.rate_gbps;
  // Copies through host memory take microseconds, and share PCIe with the jobs' copies.
  const int min_ns = draft.mentions("gpu_staged") ? 45'000 : 15'000;
  draft.set("stop", fmt::format("{}ns", min_ns + draft.between(0, 100 * packet_ns)));
  draft.set("traffic.endless.pattern", "uniform");
  draft.set("traffic.endless.transport",
            draft.one_of({draft.is_ultra_ethernet ? "uud" : "uc", "ud"}));
  draft.set("traffic.endless.size", draft.mtu_bytes);
  draft.set("traffic.endless.load", packet_ns < 50 ? 0.03 : draft.one_of({0.3, 1.0}));
}

Algorithm choose_algorithm(RandomDraft& draft, Collective collective) {
  if (draft.has_switches && !draft.is_ultra_ethernet && can_do(Algorithm::kSharp, collective) &&
      draft.chance(0.5))
    return Algorithm::kSharp;
  for (;;) {
    const Algorithm algorithm =
        draft.one_of({Algorithm::kRing, Algorithm::kTree, Algorithm::kHalvingDoubling,
                      Algorithm::kRecursiveDoubling});
    if (can_do(algorithm, collective)) return algorithm;
  }
}

void add_buffer(RandomDraft& draft, const std::string& table, Collective collective) {
  draft.set(table + "size", draft.between(32, 30 * draft.mtu_bytes));
  const std::string type = draft.set(
      table + "type", draft.one_of({"int8", "int32", "uint64", "bfloat16", "float16", "float32"}));
  if (combines_elements(collective)) {
    const bool is_float = type.find("float") != std::string::npos;
    draft.may_set(0.4, table + "operator", {"min", "max", is_float ? "sum" : "xor"});
  }
  draft.may_set(0.3, table + "chunk", {"2KiB", "16KiB"});
  draft.may_set(0.2, table + "channels", {1, 3});
  draft.min_checked_bytes += draft.may_set(0.8, table + "verify", {true}) ? 1 : 0;
}

/// Returns true if the job reduces in the switches.
bool add_job(RandomDraft& draft, const std::string& table) {
  const auto collective = draft.chance(0.4)
                              ? Collective::kAllReduce
                              : static_cast<Collective>(draft.between(
                                    0, static_cast<int>(kCollectiveNames.size()) - 1));
  const bool trains = collective == Collective::kAllReduce && draft.chance(0.2);
  draft.set(table + "pattern", trains ? "training" : name_of(collective));
  const Algorithm algorithm = choose_algorithm(draft, collective);
  draft.set(table + "algorithm", name_of(algorithm));
  if (trains) {
    draft.set_microseconds(table + "compute", 1, 20);
    draft.set(table + "buckets", draft.between(1, 2));
    draft.may_set(0.3, table + "steps", {2});
    draft.may_set(0.3, table + "jitter", {0.5});
  } else {
    draft.set(table + "ranks", draft.between(2, draft.hosts));
  }
  if (collective != Collective::kBarrier) add_buffer(draft, table, collective);
  if (draft.chance(0.2)) {
    draft.write(table + "stragglers", "[1]");
    draft.set_microseconds(table + "straggler_delay", 1, 30);
  }
  draft.set_microseconds(table + "start", 0, 5);
  add_priority(draft, table);
  draft.expected_at_end += fmt::format("\"{}time_ns\" = {{ min = 0 }}\n", table);
  if (algorithm != Algorithm::kSharp) return false;
  draft.may_set(0.5, table + "when_full", {"wait", "fall_back"});
  return true;
}

/// Adds an all-reduce on all the hosts, so that it spans several servers.
void add_nccl_all_reduce(RandomDraft& draft, const std::string& table, bool has_wide_servers) {
  draft.set(table + "pattern", "all_reduce");
  const bool has_engines = draft.has_switches && !draft.is_ultra_ethernet;
  if (has_wide_servers) {
    draft.set("server.preset", "h100");
    draft.set(table + "algorithm", has_engines && draft.chance(0.5) ? "nvls" : "nvls_tree");
  } else if (has_engines && draft.chance(0.5)) {
    draft.set(table + "algorithm", draft.one_of({"collnet_chain", "collnet_direct"}));
  } else {
    draft.set(table + "algorithm", draft.one_of({"auto", "ring", "tree"}));
    draft.may_set(0.6, table + "protocol", {"ll", "ll128", "simple"});
  }
}

void add_small_model(RandomDraft& draft, const std::string& table) {
  draft.set(table + "pattern", "llm");
  draft.set(table + "ranks", std::min(8, draft.hosts / 2 * 2));
  for (const char* key : {"layers", "heads"}) draft.set(table + key, 2);
  for (const char* key : {"width", "sequence"}) draft.set(table + key, 16);
  draft.set(table + "parallel." + draft.one_of({"tensor", "context", "pipeline"}), 2);
}

void add_nccl_job(RandomDraft& draft, const std::string& table) {
  const bool has_wide_servers =
      draft.mentions("gpus_per_server = 3") || draft.mentions("gpus_per_server = 4");
  if (!draft.chance(has_wide_servers ? 0.4 : 0.1)) return;
  draft.set(table + "library", "nccl");
  draft.may_set(0.2, "nccl.queue_pairs", {2});
  draft.expected_at_end += fmt::format("\"{}time_ns\" = {{ min = 0 }}\n", table);
  if (draft.chance(0.2)) return add_small_model(draft, table);
  draft.set(table + "size", draft.between(32, 30 * draft.mtu_bytes));
  if (draft.chance(0.6)) return add_nccl_all_reduce(draft, table, has_wide_servers);
  draft.set(table + "pattern", draft.one_of({"all_gather", "all_to_all", "broadcast"}));
  draft.set(table + "ranks", draft.between(2, draft.hosts));
}

void add_engines(RandomDraft& draft) {
  draft.set("switch.reduction.memory", draft.mtu_bytes * draft.one_of({1, 4, 64}));
  draft.may_set(0.3, "switch.reduction.trees", {0, 1, 1});
  draft.may_set(0.2, "switch.reduction.operations", {1, 2});
  draft.may_set(0.2, "switch.reduction.width", {"8B", "64B"});
  draft.may_set(0.1, "switch.reduction.streaming", {false});
}

}  // namespace

void add_random_traffic(RandomDraft& draft) {
  if (draft.needs_incast) add_heavy_incast(draft);
  for (int source = draft.between(1, draft.needs_incast ? 2 : 3); source > 0; --source)
    add_flows(draft, fmt::format("traffic.flows{}.", source));
  bool reduces_in_switches = false;
  for (int job = draft.one_of({0, 0, 0, 0, 1, 1, 2}); job > 0; --job)
    reduces_in_switches = add_job(draft, fmt::format("traffic.job{}.", job)) || reduces_in_switches;
  if (reduces_in_switches) add_engines(draft);
  draft.from_third_stream([&] { add_nccl_job(draft, "traffic.nccl."); });
  if (draft.chance(0.06) && draft.hosts > 2) return add_endless_flows(draft);
  draft.set("stop", "2s");  // far beyond the slowest recovery, but it ends a livelock
}

}  // namespace weft
