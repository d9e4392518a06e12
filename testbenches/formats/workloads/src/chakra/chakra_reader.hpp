#pragma once

#include <unordered_map>

#include <weft/traffic/detail/execution_trace.hpp>

#include "chakra_node.hpp"

namespace weft {

/// How a trace's nodes are to be read.
struct ChakraOptions {
  bool follows_ctrl_deps = false;
  /// The GPU's roofline. If neither rate is set, a node takes its recorded duration.
  std::optional<double> flops{};
  std::optional<double> memory_bytes_per_second{};
};

/// Adds Chakra files to a trace, with one graph per file.
class ChakraReader {
 public:
  ChakraReader(ExecutionTrace& trace, ChakraOptions options) : trace_(trace), options_(options) {}

  /// Reads a file that `copies` ranks replay, starting with `rank`. Throws InputError.
  void read(const std::string& path, Rank rank, Rank copies);

  /// True if the roofline has given some node its time.
  bool has_used_roofline() const { return has_used_roofline_; }

 private:
  using Index = TraceNode::Index;

  /// What is known of a file while it is read.
  struct File {
    TraceGraph graph;
    Rank rank;
    Rank copies;
    std::unordered_map<std::uint64_t, Index> places{};             ///< by node id
    std::vector<std::pair<std::uint64_t, std::uint64_t>> edges{};  ///< earlier and later id
    std::map<std::pair<bool, std::int64_t>, Index>
        streams{};  ///< by whether on the CPU, and number
    double compute_ps = 0;
  };

  void add_node(File& file, const ChakraNode& given);
  void set_computing(File& file, const ChakraNode& given, TraceNode& node);
  void set_transfer(const File& file, const ChakraNode& given, TraceNode& node) const;
  void set_collective(const File& file, const ChakraNode& given, TraceNode& node);
  void link_nodes(File& file) const;
  Index name_index(std::string_view name);
  void warn_once(bool& has_warned, const File& file, const TraceNode& node, const char* text);

  ExecutionTrace& trace_;
  ChakraOptions options_;
  std::unordered_map<std::string, Index> name_places_;
  std::unordered_map<std::string, Index> group_places_;
  std::int64_t nodes_ = 0;
  std::int64_t dependencies_ = 0;
  bool has_used_roofline_ = false;
  bool has_warned_of_roofline_ = false;
  bool has_warned_of_dimensions_ = false;
};

}  // namespace weft
