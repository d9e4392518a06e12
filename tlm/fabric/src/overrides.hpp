#pragma once

#include <map>

#include <weft/base/settings.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// Sorts a fabric's devices into kinds. Two devices are of one kind if the same [override.NAME]
/// tables match them.
class Overrides {
 public:
  /// Throws InputError for a table that matches no device, or that sets a fabric-wide key.
  Overrides(const Settings& settings, const Topology& topology);

  std::uint16_t kind_of(NodeId node) const { return kind_of_[node]; }
  std::size_t kind_count() const { return tables_of_kind_.size(); }

  Names names_of_kind(std::size_t kind) const { return names_of(tables_of_kind_[kind]); }
  /// Returns the settings of a kind. Kind 0 has no override. If several tables set a key, the last
  /// by name wins.
  Settings settings_of_kind(std::size_t kind) const { return settings_with(tables_of_kind_[kind]); }

  /// Gives every link its PHY latency and loss, and applies the `link` keys of the tables that
  /// match either of its ends.
  void finish_cables(Topology& topology, LinkConfig& config) const;

 private:
  /// Indices into `names_`, in ascending order.
  using Tables = std::vector<std::uint16_t>;

  struct CableChange {
    std::optional<BitsPerSecond> rate;
    std::optional<Picoseconds> delay_ps;
    Cable added;
    std::uint32_t layer = 0;
  };

  Names names_of(const Tables& tables) const;
  Settings settings_with(const Tables& tables) const {
    return settings_.with_overrides(names_of(tables));
  }
  void check_keys(const std::string& name, bool matches_host, bool matches_switch) const;
  CableChange change_between(std::uint16_t a, std::uint16_t b, LinkConfig& config) const;

  const Settings& settings_;
  std::vector<std::string> names_;
  std::vector<std::uint16_t> kind_of_;
  std::vector<Tables> tables_of_kind_{Tables()};
};

}  // namespace weft
