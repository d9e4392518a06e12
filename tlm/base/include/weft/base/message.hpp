#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

using HostId = std::uint32_t;

/// Multicast group n has the destination kFirstMulticastGroup + n. No host has such a number.
constexpr HostId kFirstMulticastGroup = 1'000'000;
/// The number of multicast LIDs in InfiniBand.
constexpr HostId kMaxMulticastGroups = 16'383;
/// True if the destination is a multicast group rather than a host.
constexpr bool is_multicast(HostId destination) {
  return destination - kFirstMulticastGroup < kMaxMulticastGroups;
}

/// An Ethernet priority (0 to 7) or an InfiniBand service level (0 to 15).
using Priority = std::uint8_t;

/// The RDMA operation that carries a message.
enum class Operation : std::uint8_t { kWrite, kSend, kRead };
/// Which atomic operation a read is, if any. An atomic reads one word and also changes it.
enum class AtomicKind : std::uint8_t { kNone, kFetchAdd, kCompareSwap };
constexpr Bytes kAtomicBytes = 8;

/// The transport service: reliable connection (RC), unreliable connection (UC) or unreliable
/// datagram (UD).
enum class ServiceType : std::uint8_t { kReliable, kUnreliable, kDatagram };

/// How a reliable message is to be delivered, if the transport offers a choice. After the
/// transport's default come Ultra Ethernet's RUD, ROD and RUDI.
enum class DeliveryMode : std::uint8_t { kUsual, kUnordered, kOrdered, kIdempotent };

/// Which NVLink links a message crosses. A reduction or a multicast in the NVLink switch is
/// modelled as half transfers. Each half is a message from a GPU to itself, which crosses only that
/// GPU's link, in one direction.
enum class NvlinkLeg : std::uint8_t { kGpuToGpu, kToSwitch, kFromSwitch };

/// The index of a traffic source among a run's sources.
using SourceId = std::uint16_t;
constexpr SourceId kNoSource = 0xFFFF;

constexpr Bytes kLargestMessageBytes = Bytes{1} << 44;

/// An aggregation tree. Numbers are not reused.
using TreeId = std::uint32_t;
constexpr TreeId kNoTree = 0;

/// A hash that identifies a flow, or its connection if flows share one. The flow's path is derived
/// from this hash, so it does not depend on any other flow.
using FlowIdentity = std::uint64_t;

/// The payload of a message whose traffic source supplies and checks real bytes.
struct MessageData {
  std::vector<std::uint8_t> sent;
  /// the bytes that arrived, filled in once the message is received
  std::vector<std::uint8_t> landed{};
};

/// A transfer that an application asks an adapter to make. Once posted, a message is called a flow.
/// The source is the host that posts the message, so the data of a read travels from the
/// destination to the source.
struct Message {
  HostId source = 0;
  HostId destination = 0;
  Bytes bytes = 0;
  Picoseconds start_ps = 0;
  Operation operation = Operation::kWrite;
  ServiceType transport = ServiceType::kReliable;
  /// If unset, the fabric's default is used: its first lossless priority, or service level 0.
  std::optional<Priority> priority{};
  /// If true, messages with the same group, priority and channel share one queue pair per
  /// destination; datagrams share one for all destinations. If false, a reliable message opens a
  /// queue pair of its own. Unreliable messages always share.
  bool shares_queue_pair = false;
  std::uint32_t channel = 0;
  /// How many pieces of local memory the payload is gathered from, or scattered to.
  std::uint8_t segments = 1;
  /// A write or send of up to this size carries its payload in its descriptor, so the adapter does
  /// not have to fetch the payload.
  std::uint16_t inline_limit_bytes = 0;
  /// If true, real bytes are moved and checked.
  bool verifies = false;
  /// If true, the traffic source is notified when the message has reached the destination's memory.
  bool tells_receiver = false;
  /// The number of the traffic source, under which the statistics are kept.
  SourceId group = 0;
  /// If true, and both hosts are in one server, the message goes by NVLink and does not count as a
  /// flow.
  bool may_use_nvlink = false;
  /// If set, the message is an operand of this aggregation tree, and its destination is its source.
  TreeId tree = kNoTree;
  /// For the traffic source's own use.
  std::uint64_t tag = 0;
  /// With `verifies`: the bytes to send, which the traffic source checks itself. If null, the
  /// fabric generates the bytes.
  std::shared_ptr<MessageData> payload{};
  /// If true, the message's queue pair represents a long-lived one. All messages of one group and
  /// channel between two hosts, in either direction, then share one entry in each adapter's context
  /// cache.
  bool keeps_context = false;
  /// The maximum wire rate of the message's queue pair. 0 sets no limit.
  BitsPerSecond pace = 0;
  DeliveryMode mode = DeliveryMode::kUsual;
  NvlinkLeg leg = NvlinkLeg::kGpuToGpu;
  /// If true, the shared queue pair is closed once it is idle, unless a later message clears this
  /// flag.
  bool closes_queue_pair = false;
  /// Makes a read an atomic, which tries to add 1 to a counter at the destination.
  AtomicKind atomic = AtomicKind::kNone;
  /// A host's atomics go round robin to this many counters at their destination.
  std::uint32_t counters = 1;

  bool uses_shared_queue_pair() const {
    return shares_queue_pair || transport != ServiceType::kReliable;
  }
  bool is_atomic() const { return atomic != AtomicKind::kNone; }
  bool is_inline() const { return operation != Operation::kRead && bytes <= inline_limit_bytes; }
};

}  // namespace weft
