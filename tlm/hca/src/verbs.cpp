#include <algorithm>
#include <cstring>

#include <weft/base/error.hpp>
#include <weft/hca/verbs.hpp>
#include <weft/transport/detail/message_rules.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxInlineBytes = 1024;

std::uint8_t* pointer_to(const Segment& segment) {
  return reinterpret_cast<std::uint8_t*>(segment.address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Segment Verbs::register_memory(void* data, Bytes bytes) {
  return add_region({reinterpret_cast<std::uintptr_t>(data), bytes}, true);
}

Segment Verbs::register_memory(std::uint64_t address, Bytes bytes) {
  return add_region({address, bytes}, false);
}

Verbs::QueuePairHandle Verbs::create_queue_pair(ServiceType transport,
                                                std::optional<Priority> priority) {
  require(sc_core::sc_start_of_simulation_invoked(), "the simulation has not started",
          "call this from a process, or after sc_start");
  const LinkConfig& link = hca().link();
  const Priority chosen = priority.value_or(link.default_priority);
  require(chosen < kServiceLevels && link.qos.lane_of[chosen] != kNoLane &&
              link.qos.serves(link.qos.lane_of[chosen]),
          "the priority has no lane", "use another");
  HostMemory* pointers = this;
  const QueuePairNumber number =
      hca().open({transport, chosen, this, has_own_memory() ? nullptr : pointers, true});
  pairs_.emplace(number, PairState{transport});
  return {this, number};
}

void Verbs::connect(QueuePairHandle a, QueuePairHandle b) {
  PairState& near = a.owner->state_of(a);
  PairState& far = b.owner->state_of(b);
  a.owner->require(near.transport == far.transport && near.transport != ServiceType::kDatagram &&
                       a.owner != b.owner && near.peer == nullptr && far.peer == nullptr,
                   "these queue pairs cannot be connected",
                   "join two new ones of one transport, RC or UC, on different hosts");
  near.peer = b.owner;
  far.peer = a.owner;
  a.owner->hca().set_peer(a.number, b.owner->hca().host(), b.number);
  b.owner->hca().set_peer(b.number, a.owner->hca().host(), a.number);
}

void Verbs::post(QueuePairHandle pair, const Request& request) {
  require(state_of(pair).staged.empty(), "staged requests have not been rung",
          "ring the doorbell first");
  WorkRequest work = checked(pair, request);
  if (hca().is_open(pair.number)) {
    hca().post(pair.number, std::move(work));
  } else {
    ring(pair.number, {work});
  }
}

void Verbs::stage(QueuePairHandle pair, const Request& request) {
  state_of(pair).staged.push(checked(pair, request));
}

void Verbs::post_receive(QueuePairHandle pair, const ReceiveRequest& request) {
  state_of(pair);
  checked_bytes(request.local);
  require(hca().is_open(pair.number), "the queue pair has failed", "create another");
  hca().post_receive(pair.number, request);
}

std::optional<Completion> Verbs::poll() {
  if (completions_.empty()) return std::nullopt;
  return completions_.pop();
}

std::vector<WorkRequest> Verbs::take_staged(QueuePairNumber number, std::uint32_t count) {
  const auto pair = pairs_.find(number);
  std::vector<WorkRequest> requests;
  if (pair == pairs_.end() || pair->second.staged.size() < count) return requests;
  while (requests.size() < count) requests.push_back(pair->second.staged.pop());
  return requests;
}

/// A queue pair that has failed flushes every request that it is given.
void Verbs::ring(QueuePairNumber number, const std::vector<WorkRequest>& requests) {
  if (hca().is_open(number)) return hca().ring(number, requests);
  for (const WorkRequest& work : requests)
    on_completion(completion_of(work, number, {}, Completion::Status::kFlushed), 0);
}

void Verbs::on_completion(const Completion& completion, Picoseconds /*now*/) {
  completions_.push(completion);
  completed_.notify(sc_core::SC_ZERO_TIME);
}

void Verbs::read(const Segment& from, std::uint8_t* data) {
  std::copy_n(pointer_to(from), count_of(from.bytes), data);
}

void Verbs::write(const Segment& to, const std::uint8_t* data) {
  std::copy_n(data, count_of(to.bytes), pointer_to(to));
}

bool Verbs::is_registered(const Segment& segment) const {
  return std::any_of(regions_.begin(), regions_.end(), [&](const Segment& region) {
    return segment.address >= region.address && segment.bytes >= 0 &&
           segment.bytes <= region.bytes &&
           segment.address - region.address <=
               static_cast<std::uint64_t>(region.bytes - segment.bytes);
  });
}

Verbs::PairState& Verbs::state_of(QueuePairHandle pair) {
  require(pair.owner == this && pairs_.count(pair.number) != 0,
          "the queue pair is not this adapter's", "use one that it created");
  return pairs_.at(pair.number);
}

WorkRequest Verbs::checked(QueuePairHandle pair, const Request& request) {
  const PairState& state = state_of(pair);
  const Framing& framing = hca().link().framing;
  WorkRequest work{request.id,
                   request.operation,
                   checked_bytes(request.local),
                   request.local,
                   request.remote_address,
                   true,
                   !request.inline_data.empty(),
                   request.inline_data};
  require(!work.is_inline || (request.local.empty() && work.operation != Operation::kRead &&
                              request.inline_data.size() <= kMaxInlineBytes),
          "the request cannot be inline", "write or send at most 1 KiB, with no segments");
  if (work.is_inline) work.bytes = static_cast<Bytes>(request.inline_data.size());
  work.atomic = request.atomic;
  require(
      !work.atomic || (work.local.size() == 1 && work.remote_address % sizeof(std::uint64_t) == 0),
      "the atomic's word is not aligned, or its result has several segments",
      "use an address that is a multiple of 8, and one segment");
  try {
    Message message{0, 1, work.bytes, 0, work.operation, state.transport};
    message.atomic = request.atomic.kind;
    check_shape(message, framing);
    message.verifies = true;  // the message carries real data
    check_transport(message, hca().config().transport_traits);
  } catch (const ValueError& error) {
    throw error.at({name()});
  }
  if (state.transport == ServiceType::kDatagram) {
    Verbs* far = request.destination.owner;
    require(far != nullptr && far != this &&
                far->state_of(request.destination).transport == ServiceType::kDatagram,
            "a datagram has no destination", "name a datagram queue pair on another host");
    work.destination = far->hca().host();
    work.destination_queue_pair = request.destination.number;
  } else {
    require(state.peer != nullptr, "the queue pair is not connected", "call Verbs::connect");
    if (work.operation != Operation::kSend)
      state.peer->checked_bytes({{work.remote_address, work.bytes}});
  }
  return work;
}

Bytes Verbs::checked_bytes(const Segments& segments) const {
  Bytes total = 0;
  for (const Segment& segment : segments) {
    require(is_registered(segment), "a buffer is not within a registered region",
            "call register_memory");
    total += segment.bytes;
  }
  return total;
}

Segment Verbs::add_region(Segment region, bool is_pointer) {
  require(sc_core::sc_start_of_simulation_invoked(), "the simulation has not started",
          "call this from a process, or after sc_start");
  require(is_pointer != has_own_memory(),
          is_pointer ? "the dma socket is bound" : "the dma socket is not bound",
          is_pointer ? "register an address of its memory" : "register a pointer");
  return regions_.emplace_back(region);
}

void Verbs::require(bool condition, const char* cause, const char* remedy) const {
  if (!condition) throw InputError({name()}, cause, remedy);
}

}  // namespace weft
