#include "host_identities.hpp"

#include <weft/base/detail/text.hpp>

#include "infiniband_words.hpp"

namespace weft {
namespace {

/// A port's GUID is its adapter's GUID, or that plus the port's number.
constexpr std::uint64_t kMostPortGuidOffset = 2;

}  // namespace

HostIdentities::HostIdentities(const Topology& topology) : topology_(topology) {
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const Topology::Node& node = topology.node(host);
    by_guid_.emplace(node.guid, host);
    by_name_.emplace(plain_name(node.label.substr(0, node.label.rfind(" ("))), host);
  }
}

int HostIdentities::signs_of(HostId host, const ForwardingTable::Destination& remark) const {
  const Topology::Node& node = topology_.node(host);
  const bool has_guid = node.guid != 0 && remark.port_guid - node.guid <= kMostPortGuidOffset;
  const bool has_name =
      !remark.name.empty() && starts_with(plain_name(node.label) + " (", remark.name + " (");
  return (has_guid ? 1 : 0) + (has_name ? 1 : 0);
}

std::optional<HostId> HostIdentities::find(const ForwardingTable::Destination& remark,
                                           HostId likely) const {
  if (topology_.node(likely).label.empty()) return likely;
  HostId best = likely;
  const auto consider = [&](const auto& hosts, const auto& key) {
    const auto found = hosts.find(key);
    if (found != hosts.end() && signs_of(found->second, remark) > signs_of(best, remark))
      best = found->second;
  };
  consider(by_name_, remark.name);
  for (std::uint64_t offset = 0; offset <= kMostPortGuidOffset; ++offset)
    consider(by_guid_, remark.port_guid - offset);
  if (signs_of(best, remark) == 0 && !remark.name.empty()) return std::nullopt;
  return best;
}

}  // namespace weft
