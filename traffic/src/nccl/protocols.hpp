// What is fixed in NCCL's design: its algorithms, and how its protocols frame data.
#pragma once

#include <array>

#include <weft/base/units.hpp>

namespace weft::nccl {

constexpr Bytes kibibytes(std::int64_t count) { return Bytes{count * 1024}; }

enum class Algorithm : std::uint8_t {
  kTree,
  kRing,
  kCollnetDirect,
  kCollnetChain,
  kNvls,
  kNvlsTree,
  kPairwise,  ///< sends and receives, of which an all-to-all is made
};
constexpr std::array<const char*, 7> kAlgorithmNames{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pairwise"};

enum class Protocol : std::uint8_t { kLl, kLl128, kSimple };
constexpr std::array<const char*, 3> kProtocolNames{"ll", "ll128", "simple"};

template <class Value>
struct ByProtocol : std::array<Value, kProtocolNames.size()> {
  Value& of(Protocol protocol) { return (*this)[static_cast<std::size_t>(protocol)]; }
  const Value& of(Protocol protocol) const { return (*this)[static_cast<std::size_t>(protocol)]; }
};

constexpr const char* name_of(Algorithm algorithm) {
  return kAlgorithmNames[static_cast<std::size_t>(algorithm)];
}
constexpr const char* name_of(Protocol protocol) {
  return kProtocolNames[static_cast<std::size_t>(protocol)];
}

constexpr bool is_collnet(Algorithm algorithm) {
  return algorithm == Algorithm::kCollnetDirect || algorithm == Algorithm::kCollnetChain;
}
constexpr bool is_nvls(Algorithm algorithm) {
  return algorithm == Algorithm::kNvls || algorithm == Algorithm::kNvlsTree;
}

/// The number of slots in each connection's buffer.
constexpr std::int64_t kSlots = 8;

/// The maximum number of queue pairs in one connection.
constexpr std::int64_t kMaxQueuePairs = 16;

/// True for LL and LL128. Their flags among the data let a GPU use each line as it arrives. Under
/// Simple, the GPU waits for a fence.
constexpr bool has_flags(Protocol protocol) { return protocol != Protocol::kSimple; }

/// The size of a payload with its flags. LL has 8 B of data in a line of 16 B, and LL128 has 120 B
/// in 128 B.
constexpr Bytes with_flags(Bytes payload_bytes, Protocol protocol) {
  if (!has_flags(protocol)) return payload_bytes;
  return protocol == Protocol::kLl ? divide_up(payload_bytes, Bytes{8}) * Bytes{16}
                                   : divide_up(payload_bytes, Bytes{120}) * Bytes{128};
}

/// How one call is done.
struct Method {
  Algorithm algorithm = Algorithm::kRing;
  Protocol protocol = Protocol::kSimple;
  std::int64_t channels = 1;
  /// The payload that a channel takes through each step. Under Simple, a ring cuts it into two
  /// slices.
  Bytes chunk_bytes = 0;
};

}  // namespace weft::nccl
