#include <utility>

#include <weft/base/random.hpp>
#include <weft/traffic/detail/flow_identities.hpp>

namespace weft {
namespace {

FlowIdentity with_part(FlowIdentity identity, std::uint64_t part) {
  return mix_bits(mix_bits(identity) + part);
}

}  // namespace

void FlowIdentities::add_source(const std::string& name, Picoseconds start_ps) {
  sources_.push_back({Random(seed_, "flows of " + name).bits(), start_ps});
}

FlowIdentity FlowIdentities::of_planned(const Message& message) {
  if (message.uses_shared_queue_pair()) return of_connection(message);
  if (std::exchange(last_start_ps_, message.start_ps) != message.start_ps) twins_.clear();
  const FlowIdentity identity = with_part(
      of_connection(message), count_of(message.start_ps - sources_[message.group].start_ps));
  return with_part(identity, twins_[identity]++);
}

FlowIdentity FlowIdentities::of_answer(const Message& message) {
  if (message.uses_shared_queue_pair()) return of_connection(message);
  return with_part(of_connection(message),
                   answers_[std::uint64_t{message.group} << 32 | message.source]++);
}

/// One queue pair sends all of a host's datagrams, so their identity ignores the destination.
FlowIdentity FlowIdentities::of_connection(const Message& message) const {
  const HostId peer =
      message.transport == ServiceType::kDatagram ? message.source : message.destination;
  const FlowIdentity ends =
      with_part(sources_[message.group].salt, std::uint64_t{message.source} << 32 | peer);
  return with_part(ends, message.channel);
}

}  // namespace weft
