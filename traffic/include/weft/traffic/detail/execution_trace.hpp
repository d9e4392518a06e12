#pragma once

#include <deque>
#include <map>

#include <weft/traffic/detail/job_options.hpp>

namespace weft {

/// One operation of one rank.
struct TraceNode {
  /// A place in its graph's `nodes`.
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
  Index name = 0;  ///< a place in the trace's `names`
  Kind kind = Kind::kGpuCompute;
  /// A CPU thread or GPU stream of its graph. A node that computes for any time has one.
  Index stream = kNoStream;
  Index group = 0;          ///< of a collective: a place in the trace's `group_names`
  Index prerequisites = 0;  ///< how many nodes list it among their `dependents`
  Picoseconds compute_ps = 0;
  Bytes bytes = 0;  ///< of this rank's input; for a receive, of its buffer
  Rank peer = 0;
  std::int64_t tag = 0;
  std::vector<Index> dependents{};
};

/// What one rank does.
struct TraceGraph {
  std::string file;
  std::vector<TraceNode> nodes{};
  TraceNode::Index streams = 0;

  void add_dependency(TraceNode::Index earlier, TraceNode::Index later) {
    nodes[earlier].dependents.push_back(later);
    ++nodes[later].prerequisites;
  }
};

/// The ranks that each name of a process group stands for. Groups with no rank in common may share
/// a name. Unless they are defined otherwise, "" and "0" are one group of all.
class ProcessGroups {
 public:
  struct Seat {
    std::size_t group;
    Rank member;
  };

  explicit ProcessGroups(Rank ranks);

  /// An empty list stands for all ranks. To say the same again changes nothing. Throws ValueError
  /// if a rank is listed twice, or is in another group of that name, or past the limit.
  void define(const std::string& name, std::vector<Rank> ranks);

  /// Throws ValueError unless the rank is in a group of that name.
  Seat seat_of(const std::string& name, Rank rank) const;
  /// They may include ranks that the trace lacks.
  const std::vector<Rank>& ranks_of(std::size_t group) const;

 private:
  struct Named {
    std::optional<std::size_t> of_all{};
    std::map<Rank, Seat> seats{};
  };

  std::vector<Rank> all_;
  std::deque<std::vector<Rank>> groups_;  ///< empty for a group of all
  std::map<std::string, Named> names_;
  std::int64_t entries_ = 0;
};

/// A graph of computing and communication for each rank, as a Chakra trace has.
struct ExecutionTrace {
  explicit ExecutionTrace(Rank rank_count) : ranks(rank_count), groups(rank_count) {}

  const TraceGraph& graph_of(Rank rank) const { return graphs[graphs.size() == 1 ? 0 : rank]; }

  /// `node 7 ("name")`.
  std::string label_of(const TraceNode& node) const;
  TimelineSlice slice_of(const TraceNode& node) const;
  /// A refusal that names a node and its file.
  InputError error(const TraceGraph& graph, TraceNode::Index node, const ValueError& fault) const;

  Rank ranks;
  std::vector<TraceGraph> graphs{};  ///< by rank, or one that they all replay
  std::vector<std::string> names{};  ///< valid UTF-8
  std::vector<std::string> group_names{};
  ProcessGroups groups;
  std::vector<std::string> warnings{};
};

/// Replays a trace, whose nodes must be in order of id, on `options.hosts`. Throws InputError if it
/// could not finish, or ValueError.
std::unique_ptr<Source> make_trace_source(const SourceContext& context, JobOptions options,
                                          ExecutionTrace trace);

}  // namespace weft
