#pragma once

#include <weft/base/measurements.hpp>
#include <weft/base/settings.hpp>

#include "protocols.hpp"

namespace weft::nccl {

/// A time that NCCL takes, and the resource under which that time may be named as a run's
/// bottleneck.
struct TimeTerm {
  Picoseconds time_ps = 0;
  const Resource* resource = nullptr;
};

/// The keys of one protocol, such as `nccl.ll128`.
struct ProtocolTerms {
  BitsPerSecond channel_rate = 0;
  const Resource* channel = nullptr;
  TimeTerm nvlink_fence{};
  TimeTerm network_fence{};
  TimeTerm nvlink_hop{};
  TimeTerm network_hop{};
};

/// The generation of GPUs whose figures NCCL uses to choose an algorithm.
enum class Generation : std::uint8_t { kAmpere, kHopper, kBlackwell };

/// The values of the `nccl` table.
struct Terms {
  explicit Terms(const Settings& settings);

  TimeTerm launch;
  TimeTerm issue;
  TimeTerm peer;
  TimeTerm proxy_post;
  TimeTerm nvls_barrier;
  ByProtocol<ProtocolTerms> protocols{};
  std::int64_t gpus_per_thread;
  Generation generation;
  std::int64_t domain_channels;
  std::int64_t nvls_channels;
  Bytes buffer_bytes;
  std::int64_t queue_pairs;
  bool notifies_apart;
  bool has_pxn;
  bool has_collnet;
};

}  // namespace weft::nccl
