#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The fields of a Chakra `Node` message that Weft uses. The string views point into the record.
struct ChakraNode {
  enum Type : std::uint8_t {
    kInvalid,
    kMetadata,
    kLoad,
    kStore,
    kCompute,
    kSend,
    kReceive,
    kCollective,
  };

  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t type = kInvalid;
  std::vector<std::uint64_t> ctrl_deps;
  std::vector<std::uint64_t> data_deps;
  std::uint64_t duration_us = 0;
  std::string_view input_values;

  // The node's attributes, under Chakra's names for them.
  std::optional<std::int64_t> comm_type;
  std::optional<std::int64_t> comm_size;
  std::optional<std::int64_t> comm_src;
  std::optional<std::int64_t> comm_dst;
  std::optional<std::int64_t> comm_tag;
  std::optional<std::int64_t> is_cpu_op;
  std::optional<std::int64_t> stream;
  std::optional<std::int64_t> tid;
  std::optional<std::int64_t> num_ops;
  std::optional<std::int64_t> tensor_size;
  std::string pg_name;
  /// True if the node's `involved_dim` leaves out a dimension of ASTRA-sim's network.
  bool omits_dimension = false;
};

// These throw ValueError.

ChakraNode decode_chakra_node(std::string_view record);
/// Checks a file's first record, which is the GlobalMetadata. Its contents are not used.
void check_chakra_metadata(std::string_view record);

}  // namespace weft
