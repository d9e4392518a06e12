#include "host_identities.hpp"

#include <weft/base/detail/text.hpp>

#include "infiniband_words.hpp"

namespace weft {
namespace {

/// A port's GUID is its adapter's GUID, or that plus the port's number.
constexpr std::uint64_t kMaxPortGuidOffset = 2;

}  // namespace

HostIdentities::HostIdentities(const Topology& topology) : topology_(topology) {
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const Topology::Node& node = topology.node(host);
    by_guid_.emplace(node.guid, host);
    by_name_.emplace(plain_name(node.description()), host);
  }
}

int HostIdentities::matches_of(HostId host, const ForwardingTable::Destination& comment) const {
  const Topology::Node& node = topology_.node(host);
  const bool has_guid = node.guid != 0 && comment.port_guid - node.guid <= kMaxPortGuidOffset;
  const bool has_name =
      !comment.name.empty() && starts_with(plain_name(node.label) + " (", comment.name + " (");
  return (has_guid ? 1 : 0) + (has_name ? 1 : 0);
}

std::optional<HostId> HostIdentities::find(const ForwardingTable::Destination& comment,
                                           HostId likely) const {
  if (topology_.node(likely).label.empty()) return likely;
  HostId best = likely;
  const auto consider = [&](const auto& hosts, const auto& key) {
    const auto found = hosts.find(key);
    if (found != hosts.end() && matches_of(found->second, comment) > matches_of(best, comment))
      best = found->second;
  };
  consider(by_name_, comment.name);
  for (std::uint64_t offset = 0; offset <= kMaxPortGuidOffset; ++offset)
    consider(by_guid_, comment.port_guid - offset);
  if (matches_of(best, comment) == 0 && !comment.name.empty()) return std::nullopt;
  return best;
}

}  // namespace weft
