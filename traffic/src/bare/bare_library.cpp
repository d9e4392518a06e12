// The library `none`. It runs collectives as fast as the fabric allows, with no time for GPUs or
// software.

#include <algorithm>
#include <deque>
#include <map>

#include <weft/traffic/detail/job_options.hpp>

#include "bare_fold.hpp"
#include "bare_message.hpp"
#include "bare_run.hpp"
#include "collective_demand.hpp"

namespace weft {
namespace {

const SizeParameter kChunk =
    job_key("chunk", "128KiB",
            "The largest message that a ring, a tree or a streaming reduction sends. "
            "`halving_doubling` sends many chunks in one message.")
        .between("8B", "1GiB")
        .unless("traffic.*.pattern", {"barrier"})
        .when("traffic.*.library", {"none"});

const ChoiceParameter kHierarchical =
    job_key("hierarchical", "auto",
            "A hierarchical collective uses NVLink inside each server, and runs the algorithm "
            "along each rail. `auto` chooses this if the ranks span several servers, with the same "
            "number in each.")
        .one_of({"auto", "true", "false"})
        .unless("traffic.*.pattern", {"all_to_all", "broadcast"})
        .when("traffic.*.library", {"none"});

constexpr Bytes kMaxVerifiedBytes = Bytes{4} << 30;

Algorithm algorithm_named(const std::string& name) {
  return static_cast<Algorithm>(std::find(kAlgorithmNames.begin(), kAlgorithmNames.end(), name) -
                                kAlgorithmNames.begin());
}

CollectiveLibrary::TreeGroups hosts_by_rail(const Communicator& communicator, Rank rails) {
  CollectiveLibrary::TreeGroups groups(rails);
  for (Rank rank = 0; rank < communicator.ranks(); ++rank)
    groups[rank % rails].push_back(communicator.hosts[rank]);
  return groups;
}

class BareLibrary final : public CollectiveLibrary {
 public:
  BareLibrary(const SourceContext& source, const CollectiveContext& context)
      : context_(context), chunk_bytes_(source.settings.get(kChunk, source.names)) {
    if (const std::string choice = source.settings.get(kHierarchical, source.names);
        choice != "auto")
      is_hierarchical_ = choice == "true";
  }

  void add_communicator(const Communicator& communicator) override {
    Runs& runs = runs_.emplace_back();
    const auto& places = communicator.layout.places;
    for (Rank rank = 0; rank < communicator.ranks(); ++rank) {
      if (rank == 0 || places[rank].server != places[rank - 1].server) runs.starts.push_back(rank);
      runs.widest = std::max(runs.widest, rank + 1 - runs.starts.back());
    }
    const auto servers = static_cast<Rank>(runs.starts.size());
    runs.starts.push_back(communicator.ranks());
    const bool is_even = runs.widest * servers == communicator.ranks();
    if (is_even && is_hierarchical_.value_or(communicator.may_stay_local || servers > 1))
      runs.rails = runs.widest;
  }

  TreeGroups declare(const Communicator& communicator, const CollectiveCall& call,
                     const TrafficContext& fabric) override {
    CollectiveShape shape = shape_of(communicator, call);
    const bool is_local = shape.rails == shape.ranks;
    has_all_reduce_ = has_all_reduce_ || (is_all_reduce(call.collective) && !is_local);
    Message largest = context_.prototype;
    largest.bytes = std::min(shape.elements * shape.element_bytes, shape.chunk_bytes);
    largest.source = communicator.hosts[0];
    largest.destination = communicator.hosts[1];
    if (shape.algorithm == Algorithm::kMulticast && !is_local)
      send_to_group(largest, add_groups(communicator, shape.rails, fabric));
    fabric.check_any_ends(largest);
    if (fabric.has_parts) check_reachable(communicator, shape, fabric);

    TreeGroups groups;
    if (shape.algorithm == Algorithm::kSharp && !is_local) {
      groups = hosts_by_rail(communicator, shape.rails);
      shape.chunk_bytes = std::min(shape.chunk_bytes, fabric.largest_operation(context_.reduction));
    }
    check_size(CollectivePlan(shape));
    return groups;
  }

  void end_declarations() override {
    if (is_hierarchical_ == true &&
        std::none_of(runs_.begin(), runs_.end(), [](const Runs& runs) { return runs.rails > 1; })) {
      throw ValueError(
          "a hierarchical collective needs several ranks in each server, and the same number in "
          "all",
          "set server.gpus, and list the ranks server by server");
    }
    if (algorithm_named(context_.algorithm) == Algorithm::kSharp && !has_all_reduce_)
      throw ValueError("sharp has no all-reduce between servers to do", "remove the algorithm");
    if (algorithm_named(context_.algorithm) == Algorithm::kMulticast && first_groups_.empty()) {
      throw ValueError("multicast has no broadcast or all-gather between servers to do",
                       "remove the algorithm");
    }
  }

  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup) override {
    CollectiveShape shape = shape_of(setup.communicator, setup.call);
    if (const auto groups = first_groups_.find({setup.communicator.id, shape.rails});
        groups != first_groups_.end())
      shape.first_group = groups->second;
    return std::make_shared<BareRun>(std::move(setup), shape);
  }

  /// An all-to-all is not folded, because it has no steady pace. A rank that falls behind gets data
  /// from more and more senders.
  std::optional<FoldedCall> fold(const CollectiveRun::Setup& setup) override {
    if (setup.call.collective == Collective::kAllToAll) return std::nullopt;
    return fold_plan(setup, shape_of(setup.communicator, setup.call));
  }

  /// A communicator in one server that is not hierarchical uses an aggregation tree under `sharp`.
  /// An idle copy of the fabric has no trees.
  bool may_rehearse(const Communicator& communicator) const override {
    return communicator.layout.ranks_by_server.size() > 1 || runs_[communicator.id].rails > 1 ||
           algorithm_named(context_.algorithm) != Algorithm::kSharp;
  }

  bool can_do(const std::string& algorithm, Collective collective) const override {
    return weft::can_do(algorithm_named(algorithm), collective);
  }

  CollectiveMethod method_of(const Communicator& communicator,
                             const CollectiveCall& call) const override {
    const CollectiveShape shape = shape_of(communicator, call);
    return {name_of(shape.algorithm), "", shape.channels, shape.is_hierarchical()};
  }

  void forecast(const Communicator& communicator, const CollectiveCall& call, double count,
                const DemandSink& note) const override {
    CollectiveShape shape = shape_of(communicator, call);
    shape.chunk_bytes = chunk_bytes_;  // a grant of trees may lower it, but there is none yet
    if (shape.algorithm == Algorithm::kMulticast)
      shape.algorithm = Algorithm::kRing;  // a ring delivers as many bytes
    forecast_collective(CollectivePlan(shape), communicator.hosts, context_.gpus_per_server, count,
                        note);
  }

 private:
  /// How a communicator's ranks fall into runs: consecutive ranks in the same server.
  struct Runs {
    std::vector<Rank> starts{};  ///< the first rank of each run, and then the number of ranks
    Rank widest = 1;
    Rank rails = 1;
  };

  /// The shape that the call would have if it were made now. A send is a broadcast along a chain of
  /// two ranks.
  CollectiveShape shape_of(const Communicator& communicator, const CollectiveCall& call) const {
    const Runs& runs = runs_[communicator.id];
    const bool is_send = call.collective == Collective::kSend;
    CollectiveShape shape{is_send ? Collective::kBroadcast : call.collective,
                          algorithm_named(context_.algorithm), communicator.ranks(), &runs.starts};
    if (may_be_hierarchical(shape.collective)) shape.rails = runs.rails;
    if (is_send || !weft::can_do(shape.algorithm, shape.collective))
      shape.algorithm = Algorithm::kRing;
    shape.element_bytes = context_.reduction.format.bytes;
    shape.elements = call.elements(shape.element_bytes, shape.ranks);
    const bool is_cut_small = shape.algorithm == Algorithm::kSharp && !context_.grant.streams;
    shape.chunk_bytes =
        std::min(chunk_bytes_, is_cut_small ? context_.grant.low_latency_bytes : Bytes{kUnlimited});
    const bool turns = shape.algorithm == Algorithm::kRing && !shape.is_hierarchical();
    shape.channels = context_.channels.value_or(std::max<Rank>(2, turns ? runs.widest : 1));
    shape.servers = &communicator.layout;
    if (call.block_shares) shape.uneven = call;
    return shape;
  }

  /// Adds a multicast group for each rail, unless the communicator already has them. Returns the
  /// first group.
  HostId add_groups(const Communicator& communicator, Rank rails, const TrafficContext& fabric) {
    const std::pair key(communicator.id, rails);
    if (first_groups_.count(key) == 0) {
      for (std::vector<HostId>& hosts : hosts_by_rail(communicator, rails))
        first_groups_.emplace(key, fabric.add_multicast_group(std::move(hosts)));
    }
    return first_groups_.at(key);
  }

  void check_size(const CollectivePlan& plan) const {
    const CollectiveShape& shape = plan.shape();
    if (plan.slices() >= std::int64_t{1} << CollectivePlan::kSliceBits)
      throw ValueError("the buffer would be cut into more than 2^24 chunks",
                       "use a larger chunk, or a smaller size");
    if (!context_.prototype.verifies) return;
    if (shape.uneven)
      throw ValueError("an all-to-all of unequal blocks cannot be verified", "remove verify");
    const std::int64_t held =
        std::min(shape.elements, plan.span_of(0).count * plan.slices_in_flight());
    if (held * shape.element_bytes > kMaxVerifiedBytes / shape.ranks)
      throw ValueError("to verify it, the ranks would hold more than 4 GiB at once",
                       "use a smaller chunk or size");
  }

  /// Checks that every message has a path. This is needed in a fabric of several parts, such as
  /// rails that only NVLink joins. It follows enough slices to see every channel and both binary
  /// trees.
  void check_reachable(const Communicator& communicator, CollectiveShape shape,
                       const TrafficContext& fabric) const {
    if (shape.algorithm == Algorithm::kSharp) shape.algorithm = algorithm_named(context_.fallback);
    const CollectivePlan plan(shape);
    Message message = context_.prototype;
    message.bytes = 1;
    message.may_use_nvlink = true;
    for (std::int64_t slice = 0; slice < std::min(plan.slices(), 2 * shape.channels); ++slice) {
      for (Rank rank = 0; rank < shape.ranks; ++rank) {
        message.source = message.destination = communicator.hosts[rank];
        for (CollectivePlan::Cursor cursor; const auto action = plan.action(rank, slice, cursor);
             ++cursor.index) {
          if (action->kind != Action::Kind::kSend ||
              message.destination == communicator.hosts[action->peer])
            continue;
          message.destination = communicator.hosts[action->peer];
          fabric.check(message);
        }
      }
    }
  }

  const CollectiveContext& context_;
  Bytes chunk_bytes_;
  std::optional<bool> is_hierarchical_;
  std::deque<Runs> runs_;                                        ///< by communicator
  std::map<std::pair<std::size_t, Rank>, HostId> first_groups_;  ///< by communicator and rails
  bool has_all_reduce_ = false;
};

const CollectiveLibraries::Shipped kBare("none",
                                         [](const SourceContext& source,
                                            const CollectiveContext& context) {
                                           return std::make_unique<BareLibrary>(source, context);
                                         },
                                         {{kAlgorithmNames.begin(), kAlgorithmNames.end()}});

}  // namespace
}  // namespace weft
