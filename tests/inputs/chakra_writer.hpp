// Writes Chakra files for tests byte by byte, independently of the code that reads them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/testing.hpp"

namespace weft::test::chakra {

enum CommType : std::uint8_t {
  kAllReduce,
  kReduce,
  kAllGather,
  kGather,
  kScatter,
  kBroadcast,
  kAllToAll,
  kReduceScatter,
  kReduceScatterBlock,
  kBarrier,
};

inline std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number > 0x7F; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

inline std::string record(const std::string& message) { return varint(message.size()) + message; }

inline std::string number_field(std::uint64_t field, std::uint64_t value) {
  return varint(field << 3) + varint(value);
}

inline std::string bytes_field(std::uint64_t field, const std::string& value) {
  return varint(field << 3 | 2) + record(value);
}

/// A node's protobuf message. Each function returns a copy with one more field.
struct Node {
  Node(std::uint64_t id, std::uint64_t type, const std::string& name)
      : bytes((id == 0 ? "" : number_field(1, id)) + bytes_field(2, name) + number_field(3, type)) {
  }

  Node plus(const std::string& field) const {
    Node node = *this;
    node.bytes += field;
    return node;
  }
  Node after(std::uint64_t id) const { return plus(bytes_field(5, varint(id))); }
  Node controlled_by(std::uint64_t id) const { return plus(bytes_field(4, varint(id))); }
  Node attribute(const std::string& name, const std::string& value_field) const {
    return plus(bytes_field(10, bytes_field(1, name) + value_field));
  }
  Node with(const std::string& name, std::int64_t value) const {
    return attribute(name, number_field(9, value));
  }
  Node in_group(const std::string& name) const {
    return attribute("pg_name", bytes_field(29, name));
  }
  Node on_cpu() const { return attribute("is_cpu_op", number_field(27, 1)); }

  std::string bytes;
};

using Nodes = std::vector<Node>;

inline Node compute(std::uint64_t id, std::uint64_t duration_us) {
  return Node(id, 4, "gemm").plus(number_field(7, duration_us));
}

inline Node send(std::uint64_t id, std::int64_t to, std::int64_t bytes) {
  return Node(id, 5, "out").with("comm_dst", to).with("comm_size", bytes);
}

inline Node receive(std::uint64_t id, std::int64_t from, std::int64_t bytes) {
  return Node(id, 6, "in").with("comm_src", from).with("comm_size", bytes);
}

inline Node collective(std::uint64_t id, CommType type, std::int64_t bytes) {
  return Node(id, 7, "sync").with("comm_type", type).with("comm_size", bytes);
}

inline Node metadata(std::uint64_t id, const std::string& values) {
  return Node(id, 1, "process_group:init").plus(bytes_field(8, bytes_field(1, values)));
}

inline std::string file_of(const Nodes& nodes) {
  std::string bytes = record(bytes_field(1, "0.0.4"));
  for (const Node& node : nodes) bytes += record(node.bytes);
  return bytes;
}

/// A folder with the files t.RANK.et, and s.toml to run them.
struct Trace : Workspace {
  /// A message of n hundred bytes takes n ns to send, and has arrived 1 us later. The switch adds
  /// the time to store its longest packet, which is 41 ns for a full packet.
  static constexpr const char* kScenario = R"(
    fabric = { topology = "single_switch", hosts = 8 }
    link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
    switch.preset = "ideal"
    hca.congestion = "none"
    traffic.t = { pattern = "file", file = "t" }
  )";

  explicit Trace(const std::vector<Nodes>& ranks) {
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      write(fmt::format("t.{}.et", rank), file_of(ranks[rank]));
    write("s.toml", kScenario);
  }

  Run replay(const std::vector<std::string>& keys = {}) const { return run(kScenario, keys); }

  double time_ns(const std::vector<std::string>& keys = {}) const {
    return replay(keys)["traffic.t.time_ns"];
  }

  std::string refusal(const std::string& flags = "") const {
    const Outcome outcome = shell("weft check s.toml " + flags);
    EXPECT_EQ(outcome.exit_status, 2) << outcome.out;
    return outcome.err;
  }
};

}  // namespace weft::test::chakra
