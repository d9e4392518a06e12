#pragma once

#include <optional>
#include <vector>

#include <weft/wire/address.hpp>

namespace weft {

/// The partition keys (P_Keys) that a subnet manager has given each host. They control which hosts
/// may communicate. InfiniBand's partitions are unrelated to the partitions that Weft runs on
/// threads.
class PkeyTables {
 public:
  /// A key that is in no table, so every receiver drops a packet that carries it.
  static constexpr Pkey kInvalid = 0;

  /// At first each host is only a limited member of the default partition.
  explicit PkeyTables(HostId hosts) : tables_(hosts, {kDefaultPartition}) {}

  /// Adds a key to a host's table. A host that is added to a partition twice is a full member if
  /// either entry says so. Throws ValueError if the table is full.
  void add(HostId host, Pkey entry);

  /// True if the host is in the key's partition, and either the host or the key's holder is a full
  /// member.
  bool admits(HostId host, Pkey key) const;

  /// The key for a packet in the given partition, or kInvalid if the source is not a member. If no
  /// partition is given, returns the source's first key that the destination admits, or failing
  /// that the source's first key.
  Pkey key_for(HostId source, HostId destination, std::optional<Pkey> partition) const;
  /// The source's first key that all the other members admit, or failing that the source's first
  /// key.
  Pkey key_for(HostId source, const std::vector<HostId>& members) const;

 private:
  /// Each host's keys, in the order of `add`, but with the default partition last.
  std::vector<std::vector<Pkey>> tables_;
};

}  // namespace weft
