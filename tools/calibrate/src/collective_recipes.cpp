// The recipes for nccl-tests. If a size would take too long to simulate, it is first tried on fewer
// servers, and then extrapolated linearly from two smaller sizes. Every run is forced to use the
// algorithm and protocol that NCCL would choose for the measured size.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/traffic/detail/collective_sweep.hpp>

#include "recipe.hpp"

namespace weft {
namespace {

/// The minimum number of servers for a tree in which one server has a parent and two children.
constexpr std::int64_t kServersOfTree = 4;
/// In a smaller ring, the first and last steps are too large a part of the time.
constexpr std::int64_t kRanksOfRing = 16;
/// Above this size, the cache misses of the first call are negligible, so no warm-up call is run.
constexpr Bytes kLargestWarmed = 32 << 20;

std::string name_of(const CollectiveMethod& method) {
  return method.algorithm + "/" + method.protocol;
}

/// Maps a test's ranks to servers, so that a run can use only the first few servers.
class Placement {
 public:
  Placement(const std::vector<HostId>& hosts, HostId gpus_per_server) : hosts_(hosts) {
    std::map<HostId, std::int64_t> numbers;
    for (const HostId host : hosts)
      server_by_rank_.push_back(
          numbers.try_emplace(host / gpus_per_server, numbers.size()).first->second);
    servers_ = static_cast<std::int64_t>(numbers.size());
  }

  std::int64_t servers() const { return servers_; }

  std::vector<HostId> hosts_in(std::int64_t servers) const {
    std::vector<HostId> hosts;
    for (std::size_t rank = 0; rank < hosts_.size(); ++rank) {
      if (server_by_rank_[rank] < servers) hosts.push_back(hosts_[rank]);
    }
    return hosts;
  }

 private:
  std::vector<HostId> hosts_;
  std::vector<std::int64_t> server_by_rank_;
  std::int64_t servers_;
};

/// Describes runs of one method (an algorithm and a protocol) on a given number of servers.
class MethodRuns {
 public:
  MethodRuns(const LoggedTest& test, Collective collective, const CollectiveMethod& method,
             const Placement& placement, std::int64_t its_servers)
      : servers(static_cast<double>(its_servers)),
        ranks(static_cast<double>(placement.hosts_in(its_servers).size())),
        collective_(collective),
        method_(method),
        is_nvls_(starts_with(method.algorithm, "nvls")),
        is_pairwise_(method.algorithm == "pairwise") {
    KeyValues& keys = prototype_.keys;
    keys[test.key("channels")] = fmt::to_string(method.channels);
    if (!is_pairwise_) keys[test.key("algorithm")] = method.algorithm;
    if (method.algorithm == "ring" || method.algorithm == "tree")
      keys[test.key("protocol")] = method.protocol;
    if (its_servers < placement.servers()) {
      keys[test.key("ranks")] =
          fmt::format("[{}]", fmt::join(placement.hosts_in(its_servers), ","));
      keys["nccl.gpus_per_thread"] = "1";  // this sets a minimum time, which must not be scaled up
    }
    list_idle_terms();
  }

  SizeRun of(double bytes) const {
    SizeRun run = prototype_;
    run.bytes = std::max<std::int64_t>(1, std::llround(bytes));
    if (servers > 1 && run.bytes <= kLargestWarmed)
      run.warm_up_bytes = std::min(run.bytes, std::max<Bytes>(run.bytes / 8, 1 << 20));
    run.cpu_seconds = cpu_seconds(bytes);
    return run;
  }

  /// Estimates the CPU time from the numbers of slices, connections and bytes. The estimate is
  /// within about a factor of two.
  double cpu_seconds(double bytes) const {
    const bool is_ll = method_.protocol == "ll" && !is_pairwise_;
    const double slice_bytes = is_ll ? 0x1p15 : (is_nvls_ || is_pairwise_ ? 0x1p17 : 0x1p19);
    const double channels =
        std::min(static_cast<double>(method_.channels), is_nvls_ ? bytes : std::ceil(bytes / 4096));
    // The buffer crosses the network `crossings` times, on `connections` connections each time.
    double crossings = 2 * (servers - 1);
    double connections = channels * (is_nvls_ ? ranks / servers : 1);
    double slices = std::max(connections, bytes / slice_bytes);
    double passes = is_nvls_ ? 3 * servers : 2 * ranks;
    if (is_pairwise_) {
      crossings = ranks * (servers - 1) / servers;
      connections = ranks;
      slices = std::max(ranks, bytes / slice_bytes);
      passes = ranks / 4;
    } else if (method_.algorithm == "ring" && collective_ != Collective::kBroadcast) {
      const double laps = collective_ == Collective::kAllReduce ? 2 : 1;
      crossings = servers > 1 ? laps * servers : 0;
      slices = std::max(channels * ranks, bytes / slice_bytes);
      passes = laps * ranks;
    }
    const double byte_seconds = kCpuSecondsPerByte * (is_ll || is_pairwise_ ? 2 : 1);
    return 1e-6 * passes * slices +
           crossings * (40e-6 * connections + 10e-6 * slices + byte_seconds * bytes);
  }

  /// The largest power-of-two size, up to `max_bytes`, that can be simulated in `seconds`. If the
  /// set-up alone takes about that long or longer, the limit is 1.5 times the set-up instead.
  double largest_within(double seconds, double max_bytes) const {
    const double set_up = cpu_seconds(0x1p12 * static_cast<double>(method_.channels));
    const double allowed = std::max(seconds, 1.5 * set_up);
    double bytes = std::exp2(std::floor(std::log2(max_bytes)));
    while (bytes > 2 && cpu_seconds(bytes) > allowed) bytes /= 2;
    return bytes;
  }

  const double servers;
  const double ranks;

 private:
  void list_idle_terms() {
    Texts& idle = prototype_.idle_terms;
    for (const std::string protocol : {"ll", "ll128", "simple"}) {
      const std::string table = "nccl." + protocol + ".";
      const bool is_used = is_pairwise_ ? protocol != "ll128" : protocol == method_.protocol;
      if (!is_used || servers == 1) idle.push_back(is_used ? table + "network_" : table);
    }
    if (servers == 1) idle = idle + Texts{"nccl.proxy_post", "hca."};
    if (!is_nvls_) idle = idle + Texts{"nccl.nvls_barrier", "server.nvlink.reduction_rate"};
    if (!is_nvls_ && !is_pairwise_) idle.emplace_back("nccl.peer");
  }

  Collective collective_;
  CollectiveMethod method_;
  bool is_nvls_;
  bool is_pairwise_;
  SizeRun prototype_;
};

/// The recipes of the sizes for which NCCL chooses one algorithm and protocol.
class MethodRecipes {
 public:
  /// Every run is given the number of channels of the largest size. For a smaller size, the library
  /// then leaves the same channels unused as it would otherwise. `source` must outlive this object.
  MethodRecipes(const LoggedTest& test, const CollectiveSweep& source, const Placement& placement,
                std::vector<double> sizes)
      : source_(source),
        sizes_(std::move(sizes)),
        method_(source.method_at(std::llround(sizes_.back()))),
        shape_(shape_of(source.collective(), method_)),
        all_(test, source.collective(), method_, placement, placement.servers()),
        few_(test, source.collective(), method_, placement,
             std::min(placement.servers(), min_servers(placement))),
        more_(test, source.collective(), method_, placement,
              std::min(placement.servers(), 2 * min_servers(placement))) {}

  /// The recipe for one size. If possible, none of its runs takes more than `seconds` of CPU time.
  Recipe of(double bytes, double seconds) const {
    if (all_.cpu_seconds(bytes) <= seconds) return whole(all_, bytes);
    if (shape_ == Shape::kRing) return of_ring(bytes, seconds);
    Recipe recipe = on_few_servers(bytes * size_factor(), seconds);
    if (few_.servers == all_.servers) return recipe;
    recipe.servers = std::llround(few_.servers);
    if (shape_ == Shape::kPairs) {
      recipe.terms["nccl.peer"] = all_.ranks - few_.ranks;
    } else {
      add_depth(recipe, bytes, seconds);
    }
    return recipe;
  }

 private:
  enum class Shape : std::uint8_t { kRing, kPairs, kChain, kTree };

  static Shape shape_of(Collective collective, const CollectiveMethod& method) {
    if (collective == Collective::kBroadcast) return Shape::kChain;
    if (collective == Collective::kAllToAll) return Shape::kPairs;
    return method.algorithm == "ring" ? Shape::kRing : Shape::kTree;
  }

  std::int64_t min_servers(const Placement& placement) const {
    if (shape_ == Shape::kTree) return kServersOfTree;
    const auto width = static_cast<std::int64_t>(placement.hosts_in(1).size());
    return std::max<std::int64_t>(2, shape_ == Shape::kRing ? divide_up(kRanksOfRing, width) : 0);
  }

  /// The factor that scales a size down for a run on few servers. It keeps a ring's bytes per step,
  /// and an all-to-all's bytes per adapter.
  double size_factor() const {
    if (shape_ == Shape::kRing) return few_.ranks / all_.ranks;
    if (shape_ != Shape::kPairs || few_.servers == all_.servers) return 1;
    return (1 - 1 / all_.servers) / (1 - 1 / few_.servers);
  }

  /// Replaces a size with a measured size that is within 2%, since that size is simulated anyway.
  double snapped(double bytes) const {
    for (const double size : sizes_) {
      if (std::abs(std::log(size * size_factor() / bytes)) < 0.02) return size * size_factor();
    }
    return bytes;
  }

  Recipe whole(const MethodRuns& runs, double bytes) const {
    return {{{runs.of(bytes), 1}}, {}, name_of(method_)};
  }

  /// True if a tree's chunk size differs between two sizes. Larger chunks take longer to fill the
  /// tree, which adds a step to the time. That step must not be extrapolated as a slope.
  bool changes_chunk(double low, double high) const {
    const CollectiveMethod before = source_.method_at(std::llround(low));
    const CollectiveMethod after = source_.method_at(std::llround(high));
    return shape_ == Shape::kTree && name_of(before) == name_of(method_) &&
           name_of(after) == name_of(method_) && before.chunk_bytes != after.chunk_bytes;
  }

  double largest_on_few_servers(double seconds) const {
    return snapped(few_.largest_within(seconds, 1.02 * sizes_.back() * size_factor()));
  }

  /// A size that takes too long to simulate is extrapolated from the two largest sizes that fit in
  /// `seconds`. If it is below both of them, only its set-up is too long. It is then interpolated
  /// between the smaller of the two and the smallest measured size.
  Recipe on_few_servers(double bytes, double seconds) const {
    if (few_.cpu_seconds(bytes) <= seconds) return whole(few_, bytes);
    double high = largest_on_few_servers(seconds);
    double low = snapped(high / 2);
    if (bytes < low) high = std::exchange(low, std::min(bytes, sizes_.front() * size_factor()));
    if (bytes == low || bytes == high) return whole(few_, bytes);
    if (bytes > high && changes_chunk(low, high) && !changes_chunk(low / 2, low)) {
      const double slopes = (bytes - high) / (low / 2);
      return {{{few_.of(high), 1}, {few_.of(low), slopes}, {few_.of(snapped(low / 2)), -slopes}},
              {},
              name_of(method_),
              true};
    }
    const double weight = (bytes - low) / (high - low);
    return {{{few_.of(low), 1 - weight}, {few_.of(high), weight}}, {}, name_of(method_), true};
  }

  /// Scales a smaller ring up. With the same bytes per step, the time after the launch is
  /// proportional to the number of ranks. A ring also repeats all its hops for each chunk.
  /// Extrapolating from two sizes below one chunk would miss those rounds, so they are counted.
  Recipe of_ring(double bytes, double seconds) const {
    const double step_bytes = bytes / all_.ranks;
    const bool has_more = more_.cpu_seconds(step_bytes * more_.ranks) <= seconds;
    const MethodRuns& runs = has_more ? more_ : few_;
    const double size = step_bytes * runs.ranks;
    const double round_bytes =
        runs.ranks * static_cast<double>(method_.chunk_bytes * method_.channels);
    const bool sees_rounds = runs.cpu_seconds(size) <= seconds ||
                             largest_on_few_servers(seconds) >= std::min(size, 2 * round_bytes);
    const double rounds = sees_rounds ? 1 : std::ceil(size / round_bytes);
    Recipe recipe = has_more ? whole(more_, size) : on_few_servers(size / rounds, seconds);
    const double factor = rounds * all_.ranks / runs.ranks;
    for (auto& run : recipe.runs) run.second *= factor;
    recipe.terms["nccl.launch"] = 1 - factor;
    recipe.is_extrapolated = recipe.is_extrapolated || rounds > 1;
    if (runs.servers < all_.servers) recipe.servers = std::llround(runs.servers);
    return recipe;
  }

  /// Adds the time of the tree levels or chain links that were not simulated. The time of one level
  /// is measured by comparing a run on `more_` servers with a run on `few_`.
  void add_depth(Recipe& recipe, double bytes, double seconds) const {
    const auto depth = [&](const MethodRuns& runs) {
      return shape_ == Shape::kChain ? runs.servers : std::ceil(std::log2(runs.servers));
    };
    const double size = more_.largest_within(seconds, bytes);
    if (more_.cpu_seconds(size) > seconds) {
      // Even that run is too long. Add only the hop latencies, without the time to transfer chunks.
      const double hops = (depth(all_) - depth(few_)) * (shape_ == Shape::kChain ? 1 : 2);
      recipe.terms["nccl." + method_.protocol + ".network_hop"] = hops;
      return;
    }
    const double weight = (depth(all_) - depth(few_)) / (depth(more_) - depth(few_));
    recipe.runs.emplace_back(more_.of(size), weight);
    recipe.runs.emplace_back(few_.of(size), -weight);
  }

  const CollectiveSweep& source_;
  std::vector<double> sizes_;  ///< ascending
  CollectiveMethod method_;
  Shape shape_;
  MethodRuns all_;
  MethodRuns few_;
  MethodRuns more_;
};

}  // namespace

std::vector<Recipe> collective_recipes(const LoggedTest& test, const KeyValues& terms,
                                       const std::vector<Bytes>& sizes, double cpu_seconds) {
  Scenario scenario = test.scenario;
  for (const auto& [key, value] : terms) {
    if (starts_with(key, "server."))
      scenario.settings.set(key, value);  // NCCL's choice of method depends on these keys
  }
  const RunPlan plan(std::move(scenario));
  const auto& source = dynamic_cast<const CollectiveSweep&>(*plan.sources.front().source);
  const Placement placement(source.hosts_by_rank(), plan.fabric.topology.servers.gpus);

  std::map<std::string, std::vector<double>> sizes_by_method;
  Texts method_by_size;
  for (const Bytes bytes : sizes) {
    method_by_size.push_back(name_of(source.method_at(bytes)));
    sizes_by_method[method_by_size.back()].push_back(static_cast<double>(bytes));
  }
  std::map<std::string, MethodRecipes> methods;
  for (const auto& [name, own] : sizes_by_method)
    methods.try_emplace(name, test, source, placement, own);

  // Lower the limit on a single run until all the runs together fit the budget.
  for (double longest = cpu_seconds;; longest *= 0.8) {
    std::vector<Recipe> recipes;
    for (std::size_t index = 0; index < sizes.size(); ++index)
      recipes.push_back(
          methods.at(method_by_size[index]).of(static_cast<double>(sizes[index]), longest));
    if (cpu_seconds_of(recipes) <= cpu_seconds || longest < cpu_seconds / 30) return recipes;
  }
}

}  // namespace weft
