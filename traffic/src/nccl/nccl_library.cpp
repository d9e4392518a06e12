// The library `nccl`. It checks a job's calls, and runs each call by the method that NCCL would
// choose.

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <weft/traffic/detail/job_options.hpp>

#include "graph_fold.hpp"
#include "graph_run.hpp"
#include "pairwise_fold.hpp"
#include "pairwise_run.hpp"
#include "tuner.hpp"

namespace weft::nccl {
namespace {

const ChoiceParameter kProtocol =
    job_key("protocol", "auto",
            "NCCL's protocol, as NCCL_PROTO sets it. Sends choose their own protocol, and so do "
            "all-to-alls, which are made of sends.")
        .one_of({"auto", "ll", "ll128", "simple"})
        .when("traffic.*.library", {"nccl"})
        .unless("traffic.*.pattern", {"all_to_all"})
        .when("traffic.*.algorithm", {"auto", "ring", "tree"});

/// The NCCL algorithms that each value of the key `algorithm` allows.
const std::map<std::string, std::vector<Algorithm>> kAlgorithmSets{
    {"auto",
     {Algorithm::kTree, Algorithm::kRing, Algorithm::kCollnetDirect, Algorithm::kCollnetChain,
      Algorithm::kNvls, Algorithm::kNvlsTree}},
    {"ring", {Algorithm::kRing}},
    {"tree", {Algorithm::kTree}},
    {"sharp", {Algorithm::kCollnetDirect, Algorithm::kCollnetChain}},
    {"collnet_direct", {Algorithm::kCollnetDirect}},
    {"collnet_chain", {Algorithm::kCollnetChain}},
    {"nvls", {Algorithm::kNvls}},
    {"nvls_tree", {Algorithm::kNvlsTree}}};

std::string needs_of(const std::string& algorithm) {
  if (algorithm == "tree") return "an all-reduce";
  if (algorithm == "collnet_direct") return "an all-reduce between servers of at most 8 ranks";
  if (algorithm == "sharp" || algorithm == "collnet_chain") return "an all-reduce between servers";
  return fmt::format(
      "an all-reduce{}, with three ranks or more in each server and the same number in all, and "
      "NVLink switches that reduce (see server.preset)",
      algorithm == "nvls_tree" ? " between servers" : "");
}

class Library final : public CollectiveLibrary {
 public:
  Library(const SourceContext& source, const CollectiveContext& context)
      : context_(context),
        terms_(source.settings),
        hardware_(source.fabric.servers),
        host_rates_(source.fabric.host_rates) {
    const std::string protocol = source.settings.get(kProtocol, source.names);
    for (const Protocol each : {Protocol::kLl, Protocol::kLl128, Protocol::kSimple}) {
      if (protocol == name_of(each)) protocol_ = each;
    }
    if (context.prototype.verifies)
      throw ValueError("the library nccl moves no real values",
                       R"(remove verify, or set library = "none")");
    if (context.prototype.operation != Operation::kWrite)
      throw ValueError("NCCL only writes", "remove op");
    if (is_bitwise(context.reduction.op))
      throw ValueError("NCCL has no bitwise operators", R"(use another, or set library = "none")");
  }

  void add_communicator(const Communicator& communicator) override {
    BitsPerSecond slowest = kUnlimited;
    for (const HostId host : communicator.hosts)
      slowest = std::min(slowest, host_rates_[hardware_.adapter_of(host)]);
    Group& group = groups_.emplace_back(Group{{communicator, hardware_, slowest, terms_}});
    for (const HostId host : communicator.hosts) {
      group.gpus.push_back(&gpus_[host]);
      group.adapters.push_back(&gpus_[hardware_.adapter_of(host)]);
    }
  }

  TreeGroups declare(const Communicator& communicator, const CollectiveCall& call,
                     const TrafficContext& fabric) override {
    const Cluster& cluster = groups_[communicator.id].cluster;
    const Method method = choose(cluster, call);
    const std::vector<Algorithm>& named = kAlgorithmSets.at(context_.algorithm);
    is_algorithm_used_ =
        is_algorithm_used_ || std::count(named.begin(), named.end(), method.algorithm) != 0;
    if (cluster.servers() > 1) check_paths(cluster, call, fabric);
    if (!needs_trees(method.algorithm, cluster)) return {};
    fabric.largest_operation(context_.reduction);
    TreeGroups trees(cluster.rails());
    for (Rank rail = 0; rail < cluster.rails(); ++rail) {
      for (Rank server = 0; server < cluster.servers(); ++server)
        trees[rail].push_back(cluster.host_of(cluster.head(server, rail)));
    }
    return trees;
  }

  void end_declarations() override {
    if (is_algorithm_used_ || can_do(context_.algorithm, Collective::kAllToAll)) return;
    throw ValueError(context_.algorithm + " needs " + needs_of(context_.algorithm),
                     "remove the algorithm");
  }

  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup) override {
    const Group& group = groups_[setup.communicator.id];
    const Method method = choose(group.cluster, setup.call);
    if (method.algorithm == Algorithm::kPairwise)
      return std::make_shared<PairwiseRun>(std::move(setup), terms_, group, method.channels);
    return std::make_shared<GraphRun>(std::move(setup), terms_, group, method);
  }

  std::optional<FoldedCall> fold(const CollectiveRun::Setup& setup) override {
    const Group& group = groups_[setup.communicator.id];
    const Method method = choose(group.cluster, setup.call);
    const FoldedKernel kernel(setup, terms_, group);
    if (method.algorithm == Algorithm::kPairwise)
      return fold_pairs(kernel, pairs_of(group.cluster, setup.call, method));
    return fold_graph(kernel, setup.call, method);
  }

  /// Only a communicator in one server may be rehearsed, because runs between servers share the
  /// proxies.
  bool may_rehearse(const Communicator& communicator) const override {
    return communicator.layout.ranks_by_server.size() == 1;
  }

  bool can_do(const std::string& algorithm, Collective collective) const override {
    return is_all_reduce(collective) || algorithm == "auto" || algorithm == "ring";
  }

  CollectiveMethod method_of(const Communicator& communicator,
                             const CollectiveCall& call) const override {
    const Cluster& cluster = groups_[communicator.id].cluster;
    Method method = choose(cluster, call);
    if (method.algorithm == Algorithm::kPairwise)
      method.protocol = pairs_of(cluster, call, method).transfer(0, cluster.ranks() - 1).protocol;
    return {name_of(method.algorithm), name_of(method.protocol), method.channels, false,
            method.chunk_bytes};
  }

  std::string algorithm_text(const std::string& algorithm) const override {
    return algorithm == "auto" ? "NCCL" : "NCCL's " + algorithm;
  }

  void forecast(const Communicator& communicator, const CollectiveCall& call, double count,
                const DemandSink& note) const override {
    const Cluster& cluster = groups_[communicator.id].cluster;
    if (cluster.servers() == 1) return;
    const Method method = choose(cluster, call);
    const auto note_demand = [&](Rank from, Rank to, double bytes, double messages,
                                 Demand::Goal goal) {
      note({cluster.host_of(from), cluster.host_of(to), bytes / messages, messages * count, 0, goal,
            true, true});
    };
    if (method.algorithm == Algorithm::kPairwise)
      return forecast_pairs(cluster, call, method, note_demand);
    const Graph graph = graph_of(cluster, call, method);
    const double framing = ratio(with_flags(Bytes{120}, method.protocol), Bytes{120});
    for (const Graph::Connection& connection : graph.connections()) {
      const double bytes =
          framing * graph.mean_bytes_sent_by(graph.workers()[connection.senders.front()]);
      const auto slices = static_cast<double>(graph.slices());
      if (connection.way == Graph::Way::kAggregationTree)
        note_demand(connection.outlet, cluster.head(0, connection.rail), bytes, slices,
                    Demand::Goal::kAggregationTree);
      if (connection.way == Graph::Way::kNetwork)
        note_demand(connection.outlet, graph.workers()[connection.receivers.front()].rank, bytes,
                    slices, Demand::Goal::kDestination);
    }
  }

  void offer_resources(const BlockReport& report) const override {
    for (const auto& [host, gpu] : gpus_) gpu.offer_resources(report.at_node(host), terms_);
  }

 private:
  Bytes element_bytes() const { return context_.reduction.format.bytes; }

  /// A scenario that names an algorithm which needs aggregation trees allows them, even without
  /// `nccl.collnet`.
  std::optional<Method> choose_among(const std::string& name, bool may_have_trees,
                                     const Cluster& cluster, const CollectiveCall& call) const {
    const std::vector<Algorithm>& algorithms = kAlgorithmSets.at(name);
    const bool has_collnet =
        may_have_trees && (terms_.has_collnet || needs_trees(algorithms.front(), cluster));
    return choose_method(cluster, terms_, {algorithms, protocol_, context_.channels, has_collnet},
                         call.collective,
                         call.elements(element_bytes(), cluster.ranks()) * element_bytes());
  }

  /// A call that the named algorithm cannot do is left to NCCL's own choice.
  Method choose(const std::string& name, bool may_have_trees, const Cluster& cluster,
                const CollectiveCall& call) const {
    if (const auto method = choose_among(name, may_have_trees, cluster, call)) return *method;
    return choose_among("auto", may_have_trees, cluster, call).value();
  }

  Method choose(const Cluster& cluster, const CollectiveCall& call) const {
    return choose(context_.algorithm, !context_.has_fallen_back, cluster, call);
  }

  Graph graph_of(const Cluster& cluster, const CollectiveCall& call, const Method& method) const {
    return {cluster, method, call.collective, call.elements(element_bytes(), cluster.ranks()),
            element_bytes()};
  }

  Pairs pairs_of(const Cluster& cluster, const CollectiveCall& call, const Method& method) const {
    return {cluster, call, method.channels, element_bytes()};
  }

  /// Each rank's transfer to one peer in another server stands for its transfers to all such peers.
  template <class Note>
  void forecast_pairs(const Cluster& cluster, const CollectiveCall& call, const Method& method,
                      Note note) const {
    const Pairs pairs = pairs_of(cluster, call, method);
    for (Rank rank = 0; rank < cluster.ranks(); ++rank) {
      const Rank server = cluster.layout().places[rank].server;
      const Rank peer = cluster.ranks_in((server + 1) % cluster.servers()).front();
      const Pairs::Transfer transfer = pairs.transfer(rank, peer);
      if (transfer.parts == 0) continue;
      const auto peers = static_cast<double>(cluster.ranks()) -
                         static_cast<double>(cluster.ranks_in(server).size());
      const double bytes =
          call.collective == Collective::kSend
              ? static_cast<double>(transfer.bytes)
              : static_cast<double>(call.bytes) * peers / static_cast<double>(cluster.ranks());
      note(rank, peer, bytes, std::max(peers, bytes / static_cast<double>(transfer.chunk_bytes)),
           peers == 1 ? Demand::Goal::kDestination : Demand::Goal::kAnyHost);
    }
  }

  /// Checks that the fabric can carry the call. In a fabric of several parts, it checks every
  /// connection that the call would have without aggregation trees.
  void check_paths(const Cluster& cluster, const CollectiveCall& call,
                   const TrafficContext& fabric) const {
    Method method = choose(cluster, call);
    Message message = context_.prototype;
    message.bytes = std::clamp(call.bytes, Bytes{1}, terms_.buffer_bytes / 4);
    fabric.check_any_ends(message);
    if (!fabric.has_parts) return;
    const auto check = [&](Rank outlet, Rank receiver) {
      message.source = cluster.host_of(outlet);
      message.destination = cluster.host_of(receiver);
      fabric.check(message);
    };
    if (method.algorithm == Algorithm::kPairwise) {
      for (Rank sender = 0; sender < cluster.ranks(); ++sender) {
        for (Rank receiver = 0; receiver < cluster.ranks(); ++receiver) {
          if (!cluster.are_in_one_server(sender, receiver))
            check(cluster.outlet_for(sender, receiver), receiver);
        }
      }
      return;
    }
    if (needs_trees(method.algorithm, cluster))
      method = choose(context_.fallback, false, cluster, call);
    const Graph graph = graph_of(cluster, call, method);
    for (const Graph::Connection& connection : graph.connections()) {
      if (connection.way == Graph::Way::kNetwork)
        check(connection.outlet, graph.workers()[connection.receivers.front()].rank);
    }
  }

  const CollectiveContext& context_;
  Terms terms_;
  ServerHardware hardware_;
  std::vector<BitsPerSecond> host_rates_;
  std::optional<Protocol> protocol_;
  std::map<HostId, Gpu> gpus_;
  std::deque<Group> groups_;  ///< by communicator
  bool is_algorithm_used_ = false;
};

std::vector<std::string> algorithm_names() {
  std::vector<std::string> names;
  names.reserve(kAlgorithmSets.size());
  for (const auto& entry : kAlgorithmSets) names.push_back(entry.first);
  return names;
}

const CollectiveLibraries::Shipped kNccl("nccl",
                                         [](const SourceContext& source,
                                            const CollectiveContext& context) {
                                           return std::make_unique<Library>(source, context);
                                         },
                                         {algorithm_names()});

}  // namespace
}  // namespace weft::nccl
