#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/scheme.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Mmu;
class OutputQueues;
struct BufferConfig;
struct LinkConfig;
struct PipelineConfig;
struct PortConfig;

/// A request for the cells that one packet needs in a switch's memory.
struct AdmissionRequest {
  PortId ingress = 0;
  PortId egress = 0;
  Lane priority = 0;  ///< the priority at the ingress
  Cells cells = 0;
  Lane egress_priority = priority;  ///< the priority of the output queue
};

/// One end of an output queue.
enum class QueueEnd : std::uint8_t { kHead, kTail };

/// A buffer policy's decision on a packet.
struct Admission {
  enum class Action : std::uint8_t { kAccept, kPause, kDrop, kTrim, kEvict };

  /// Stores the packet in its ingress reserve and then in the shared pool. The packet is dropped if
  /// there is no room.
  static Admission accept() { return {Action::kAccept}; }
  /// Stores the packet in headroom and pauses its ingress. This is valid only for a priority that
  /// is lossless at that ingress.
  static Admission pause() { return {Action::kPause}; }
  /// Drops the packet, and counts the drop under `cause`.
  static Admission drop(DropCause cause) { return {Action::kDrop, cause}; }
  /// Cuts the packet down to its headers and moves it to `priority`, after which the policy is
  /// asked again. A packet that is lossless, or has no payload, is dropped instead.
  static Admission trim(Priority priority) {
    return {Action::kTrim, DropCause::kPoolFull, priority};
  }
  /// Drops a queued packet to make room, after which the policy is asked again. The victim is the
  /// packet nearest to `end` among those that the given queue has in this policy's slice. If the
  /// queue has no such packet, a new lossy packet is dropped, and a new lossless packet pauses its
  /// ingress.
  static Admission evict(PortId egress, Lane priority, QueueEnd end = QueueEnd::kTail) {
    return {Action::kEvict, DropCause::kPoolFull, priority, end, egress};
  }

  Action action = Action::kAccept;
  DropCause cause = DropCause::kPoolFull;
  Lane priority = 0;
  QueueEnd end = QueueEnd::kTail;
  PortId egress = 0;
};

/// A buffer policy's request to drop a queued packet while no new packet is asking for room.
struct Expulsion {
  std::optional<Admission> eviction{};  ///< a value made by Admission::evict
  Picoseconds not_before_ps = kNever;   ///< without an eviction: when to call `expel` again
};

/// What a BufferPolicy is constructed from. Everything but `ports` outlives the policy.
struct BufferPolicyContext {
  const BufferConfig& config;
  const LinkConfig& link;
  const Mmu& mmu;
  const OutputQueues& queues;
  std::uint64_t seed;  ///< different for each switch and slice
  const PipelineConfig& pipeline;
  const std::vector<PortConfig>& ports;  ///< valid only during the constructor
};

/// Decides which packets enter one slice of a switch's memory.
///
/// The slice's Mmu keeps the accounts. The policy never sees a packet that uses credits, or a
/// packet that fits in its output queue's reserve.
///
/// The policy is called for each copy of a multicast packet. Only the first copy to be admitted
/// takes cells. For the later copies, every decision is ignored except a drop with the cause
/// kEgressThreshold.
class BufferPolicy : public Block {
 public:
  /// Decides what happens to a packet that has been routed.
  virtual Admission admit(const AdmissionRequest& request, const Packet& packet,
                          Picoseconds now) = 0;
  /// Called when a packet has been given its cells. The Mmu's accounts already include it.
  virtual void on_admit(const AdmissionRequest& /*admitted*/, Picoseconds /*now*/) {}
  /// Lets a policy drop queued packets of its own accord. It is called only if the policy has the
  /// trait `evicts`: after each `on_admit`, and then again for as long as it returns a queue or a
  /// time.
  virtual Expulsion expel(Picoseconds /*now*/) { return {}; }
  /// Returns true if a paused ingress is to resume. It is called when a packet leaves a paused
  /// ingress whose headroom is now empty. An ingress that holds nothing in the shared pool resumes
  /// without this call.
  virtual bool may_resume(const AdmissionRequest& /*released*/) { return true; }
  /// Called when an admitted packet has left the pool. The Mmu's accounts no longer include it.
  virtual void on_release(const AdmissionRequest& /*released*/, Picoseconds /*now*/) {}
  /// Returns how many cells of the shared pool an ingress may hold now. Only traces use it.
  virtual Cells ingress_limit() const { return kUnlimited; }
};

/// The properties that a buffer policy declares when it registers.
struct BufferPolicyTraits {
  /// The policy may evict packets, and so needs a switch whose packets wait in output queues.
  bool evicts = false;
  /// The policy reads the thresholds in the Mmu's profiles, so a scenario may set their keys.
  bool uses_thresholds = false;
  /// If false, `switch.buffer.alpha` applies only to the lossless priorities.
  bool has_lossy_ingress_alpha = true;
  /// The alpha that `switch.buffer.egress_alpha = "auto"` gives the lossy priorities.
  double lossy_egress_alpha = 1;
};

/// The factory and the timing of a buffer policy. The latency adds to
/// `switch.pipeline.admit_cycles`, and the interval limits the packet rate.
using BufferPolicyScheme = TimedScheme<BufferPolicy, BufferPolicyContext>;
/// The registry of buffer policies, whose names are the values of `switch.buffer.policy`.
using BufferPolicies = Registry<BufferPolicyScheme(const Settings&), BufferPolicyTraits>;

}  // namespace weft
