#include "chakra_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <weft/base/detail/limit.hpp>

#include "group_lists.hpp"
#include "record_reader.hpp"

namespace weft {
namespace {

constexpr Limit kFileNodes{"the file", 2'000'000, "nodes", "record fewer steps"};
constexpr Limit kTraceNodes{"the trace", 10'000'000, "nodes on all its ranks",
                            "record fewer steps, or use fewer ranks"};
constexpr Limit kTraceDependencies{"the trace", 40'000'000, "dependencies", "record fewer steps"};

/// The collective for each value of `comm_type`.
constexpr std::array kChakraCollectives{
    TraceNode::Kind::kAllReduce, TraceNode::Kind::kReduce,        TraceNode::Kind::kAllGather,
    TraceNode::Kind::kGather,    TraceNode::Kind::kScatter,       TraceNode::Kind::kBroadcast,
    TraceNode::Kind::kAllToAll,  TraceNode::Kind::kReduceScatter, TraceNode::Kind::kReduceScatter,
    TraceNode::Kind::kBarrier};

/// Returns an attribute's value. Throws ValueError unless the node has it, and it is from 0 to
/// `max`.
std::int64_t attribute_within(const std::optional<std::int64_t>& value, const char* name,
                              std::int64_t max) {
  if (!value) throw ValueError(fmt::format("it has no {}", name), "add that attribute");
  if (*value >= 0 && *value <= max) return *value;
  throw ValueError(fmt::format("its {} of {} is out of range", name, *value),
                   fmt::format("use 0 to {}", max));
}

Bytes comm_bytes_of(const ChakraNode& given) {
  return attribute_within(given.comm_size, "comm_size", kLargestMessageBytes);
}

/// PyTorch gives the CPU's call of a collective the same node type as the GPU's kernel, but no
/// size.
bool communicates(const ChakraNode& given) {
  return given.type >= ChakraNode::kSend && (given.is_cpu_op.value_or(0) == 0 || given.comm_size);
}

}  // namespace

void ChakraReader::read(const std::string& path, Rank rank, Rank copies) {
  File file{{path}, rank, copies};
  RecordReader records(path);
  if (!records.next()) throw InputError({path}, "the file is empty", "convert the trace again");
  try {
    check_chakra_metadata(records.record());
    while (records.next()) add_node(file, decode_chakra_node(records.record()));
  } catch (const ValueError& error) {
    throw records.error(error);
  }
  link_nodes(file);
  trace_.graphs.push_back(std::move(file.graph));
}

void ChakraReader::add_node(File& file, const ChakraNode& given) {
  kFileNodes.check(static_cast<std::int64_t>(file.graph.nodes.size()) + 1);
  kTraceNodes.check(nodes_ += file.copies);
  const auto add_edges = [&](const std::vector<std::uint64_t>& earlier_ids) {
    kTraceDependencies.check(dependencies_ += static_cast<std::int64_t>(earlier_ids.size()));
    for (const std::uint64_t earlier : earlier_ids) file.edges.emplace_back(earlier, given.id);
  };
  add_edges(given.data_deps);
  if (options_.follows_ctrl_deps) add_edges(given.ctrl_deps);

  TraceNode& node = file.graph.nodes.emplace_back(TraceNode{given.id, name_index(given.name)});
  try {
    if (!file.places.try_emplace(given.id).second)
      throw ValueError("an earlier node has the same id", "number each node differently");
    if (given.type > ChakraNode::kCollective)
      throw ValueError(fmt::format("its type {} is unknown", given.type), "use 0 to 7");
    if (given.type == ChakraNode::kMetadata) read_group_metadata(given.input_values, trace_.groups);
    if (given.type <= ChakraNode::kMetadata) return;
    if (!communicates(given)) {
      set_computing(file, given, node);
    } else if (given.type == ChakraNode::kCollective) {
      set_collective(file, given, node);
    } else {
      set_transfer(file, given, node);
    }
  } catch (const ValueError& error) {
    throw error.at({file.graph.file}, trace_.label_of(node));
  }

  const bool is_on_cpu = given.is_cpu_op.value_or(0) != 0;
  const std::optional<std::int64_t>& stream = is_on_cpu ? given.tid : given.stream;
  if (node.computes() ? node.compute_ps == 0 : !stream || is_on_cpu) return;
  node.stream =
      file.streams.try_emplace({is_on_cpu, stream.value_or(-1)}, file.streams.size()).first->second;
}

void ChakraReader::set_computing(File& file, const ChakraNode& given, TraceNode& node) {
  const bool is_on_cpu = given.is_cpu_op.value_or(0) != 0;
  if (is_on_cpu) node.kind = TraceNode::Kind::kCpuCompute;
  double time_ps = static_cast<double>(given.duration_us) * static_cast<double>(kMicrosecond);
  if (!is_on_cpu && (given.num_ops || given.tensor_size)) {
    const auto seconds = [](const std::optional<std::int64_t>& amount, const char* name,
                            std::optional<double> rate) {
      if (!amount || !rate) return 0.0;
      return static_cast<double>(attribute_within(amount, name, INT64_MAX)) / *rate;
    };
    if ((given.num_ops && options_.flops) ||
        (given.tensor_size && options_.memory_bytes_per_second)) {
      has_used_roofline_ = true;
      time_ps =
          static_cast<double>(kSecond) *
          std::max(seconds(given.num_ops, "num_ops", options_.flops),
                   seconds(given.tensor_size, "tensor_size", options_.memory_bytes_per_second));
    } else if (given.duration_us == 0) {
      warn_once(has_warned_of_roofline_, file, node,
                "has no duration, so it and those like it take no time; set roofline.tflops and "
                "roofline.memory_rate");
    }
  }
  file.compute_ps += time_ps;
  if (file.compute_ps > 0.5 * static_cast<double>(kLatestTime))
    throw ValueError("with it, the rank computes for more than the limit of 500,000 seconds",
                     "give durations in microseconds");
  node.compute_ps = std::llround(time_ps);
}

void ChakraReader::set_transfer(const File& file, const ChakraNode& given, TraceNode& node) const {
  const bool sends = given.type == ChakraNode::kSend;
  if (file.copies > 1)
    throw ValueError("a send or a receive cannot be the same on every rank",
                     "give each rank its own file, and remove replicate");
  const char* peer_name = sends ? "comm_dst" : "comm_src";
  const std::optional<std::int64_t>& peer = sends ? given.comm_dst : given.comm_src;
  if (!peer)
    throw ValueError(fmt::format("it has no {}, so its peer is unknown", peer_name),
                     "add that attribute, which PyTorch's converter does not write");
  if (const Rank own = (sends ? given.comm_src : given.comm_dst).value_or(file.rank);
      own != file.rank) {
    throw ValueError(fmt::format("its {} is {}, and this is the file of rank {}",
                                 sends ? "comm_src" : "comm_dst", own, file.rank),
                     "correct the attribute, or the file's name");
  }
  node.kind = sends ? TraceNode::Kind::kSend : TraceNode::Kind::kReceive;
  node.peer = attribute_within(peer, peer_name, INT32_MAX);
  node.tag = given.comm_tag.value_or(0);
  node.bytes = sends || given.comm_size ? comm_bytes_of(given) : kLargestMessageBytes;
}

void ChakraReader::set_collective(const File& file, const ChakraNode& given, TraceNode& node) {
  node.kind = kChakraCollectives[attribute_within(given.comm_type, "comm_type",
                                                  kChakraCollectives.size() - 1)];
  if (node.kind != TraceNode::Kind::kBarrier) node.bytes = comm_bytes_of(given);
  const auto [place, is_new] = group_places_.try_emplace(given.pg_name, group_places_.size());
  if (is_new) trace_.group_names.push_back(given.pg_name);
  node.group = place->second;
  if (given.omits_dimension && given.pg_name.empty()) {
    warn_once(has_warned_of_dimensions_, file, node,
              "has an involved_dim, which is not used, so it runs on all ranks; give it a pg_name");
  }
}

void ChakraReader::link_nodes(File& file) const {
  TraceGraph& graph = file.graph;
  graph.streams = static_cast<Index>(file.streams.size());
  std::sort(graph.nodes.begin(), graph.nodes.end(),
            [](const TraceNode& a, const TraceNode& b) { return a.id < b.id; });
  for (Index place = 0; place < graph.nodes.size(); ++place)
    file.places[graph.nodes[place].id] = place;
  for (const auto& [earlier_id, later_id] : file.edges) {
    const Index later = file.places.at(later_id);
    const auto earlier = file.places.find(earlier_id);
    if (earlier == file.places.end()) {
      throw trace_.error(graph, later,
                         {fmt::format("it waits for node {}, which is not in the file", earlier_id),
                          "add that node, or remove the dependency"});
    }
    graph.add_dependency(earlier->second, later);
  }
}

/// Returns the index of a name. Names repeat from step to step and from rank to rank, so each is
/// stored once.
ChakraReader::Index ChakraReader::name_index(std::string_view name) {
  constexpr std::size_t kKeptBytes = 256;  // a kernel's name may have thousands of bytes
  const auto [place, is_new] =
      name_places_.try_emplace(std::string(name.substr(0, kKeptBytes)), name_places_.size());
  if (is_new) {
    // A result's JSON can hold only valid UTF-8.
    const std::string valid =
        nlohmann::json(place->first).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    trace_.names.push_back(nlohmann::json::parse(valid).get<std::string>());
  }
  return place->second;
}

void ChakraReader::warn_once(bool& has_warned, const File& file, const TraceNode& node,
                             const char* text) {
  if (std::exchange(has_warned, true)) return;
  trace_.warnings.push_back(
      fmt::format("{} of {} {}", trace_.label_of(node), file.graph.file, text));
}

}  // namespace weft
