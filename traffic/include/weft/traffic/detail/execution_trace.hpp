#pragma once

#include <deque>
#include <map>

#include <weft/traffic/detail/job_options.hpp>

namespace weft {

/// One operation of one rank in an execution trace.
struct TraceNode {
  /// An index into a graph's `nodes`.
  using Index = std::uint32_t;

  enum class Kind : std::uint8_t {
    kCpuCompute,
    kGpuCompute,
    kSend,
    kReceive,
    // The rest are collectives. Their root is the first rank of their group.
    kAllReduce,
    kReduce,
    kAllGather,
    kGather,
    kScatter,
    kBroadcast,
    kAllToAll,
    kReduceScatter,
    kBarrier,
  };

  static constexpr Index kNoStream = ~Index{0};

  bool computes() const { return kind < Kind::kSend; }
  bool is_collective() const { return kind > Kind::kReceive; }

  std::uint64_t id = 0;
  Index name = 0;  ///< an index into the trace's `names`
  Kind kind = Kind::kGpuCompute;
  /// The CPU thread or GPU stream on which the node runs. Every node that computes for some time
  /// has one.
  Index stream = kNoStream;
  Index group = 0;          ///< For a collective, an index into the trace's `group_names`.
  Index prerequisites = 0;  ///< how many nodes list this node among their `dependents`
  Picoseconds compute_ps = 0;
  Bytes bytes = 0;  ///< the size of this rank's input, or of a receive's buffer
  Rank peer = 0;
  std::int64_t tag = 0;
  std::vector<Index> dependents{};
};

/// The nodes of one rank, with their dependencies.
struct TraceGraph {
  std::string file;
  std::vector<TraceNode> nodes{};
  TraceNode::Index streams = 0;

  void add_dependency(TraceNode::Index earlier, TraceNode::Index later) {
    nodes[earlier].dependents.push_back(later);
    ++nodes[later].prerequisites;
  }
};

/// Says which ranks each name of a process group stands for. Groups that have no rank in common may
/// share a name. The names "" and "0" both mean the one group of all ranks, unless they are defined
/// otherwise.
class ProcessGroups {
 public:
  struct Membership {
    std::size_t group;
    Rank member;
  };

  explicit ProcessGroups(Rank ranks);

  /// Defines a group. An empty list stands for all ranks. Repeating a definition changes nothing.
  /// Throws ValueError if a rank is listed twice, if a rank is in another group of the same name,
  /// or if the lists together exceed their limit.
  void define(const std::string& name, std::vector<Rank> ranks);

  /// Finds a rank's group of this name, and its number in that group. Throws ValueError if it is in
  /// no such group.
  Membership membership_of(const std::string& name, Rank rank) const;
  /// The ranks of a group. They may include ranks that the trace does not have.
  const std::vector<Rank>& ranks_of(std::size_t group) const;

 private:
  struct Named {
    std::optional<std::size_t> of_all{};
    std::map<Rank, Membership> memberships{};
  };

  std::vector<Rank> all_;
  std::deque<std::vector<Rank>> groups_;  ///< a group of all ranks has an empty list
  std::map<std::string, Named> names_;
  std::int64_t entries_ = 0;
};

/// A graph of computing and communication for each rank, as a Chakra trace has.
struct ExecutionTrace {
  explicit ExecutionTrace(Rank rank_count) : ranks(rank_count), groups(rank_count) {}

  const TraceGraph& graph_of(Rank rank) const { return graphs[graphs.size() == 1 ? 0 : rank]; }

  /// Returns text such as `node 7 ("name")`.
  std::string label_of(const TraceNode& node) const;
  TimelineSlice slice_of(const TraceNode& node) const;
  /// Makes an error that names a node and its file.
  InputError error(const TraceGraph& graph, TraceNode::Index node, const ValueError& cause) const;

  Rank ranks;
  /// one for each rank, or a single graph that every rank replays
  std::vector<TraceGraph> graphs{};
  std::vector<std::string> names{};  ///< valid UTF-8
  std::vector<std::string> group_names{};
  ProcessGroups groups;
  std::vector<std::string> warnings{};
};

/// Makes a source that replays a trace on `options.hosts`. The trace's nodes must be in order of
/// id. Throws InputError if the trace could never finish, and may throw ValueError.
std::unique_ptr<Source> make_trace_source(const SourceContext& context, JobOptions options,
                                          ExecutionTrace trace);

}  // namespace weft
