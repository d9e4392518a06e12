#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/clos.hpp>
#include <weft/formats/detail/topology_files.hpp>

namespace weft {
namespace {

// The index of the header's block of keys, which follows those of tiers 0 to 2.
constexpr std::size_t kHeader = 3;

std::int64_t read_value(const RowReader& rows, const std::string& key) {
  if (key.find("latency") != std::string::npos)
    return rows.integer(1, key, 0, kSecond / kNanosecond);
  if (key == "downlink_speed_gbps") return rows.integer(1, key, 1, kFastestRate / kGbps);
  return rows.integer(1, key, 1,
                      starts_with(key, "queue_") ? count_of(kLargestMessageBytes) : kMaxHosts);
}

/// The keys of an htsim topology file, in one block per tier and one for the header.
class Parameters {
 public:
  Parameters(RowReader& rows, bool sizes_buffers) {
    const std::vector<std::string> header_keys{"nodes", "tiers", "podsize"};
    const std::vector<std::string> tier_keys{
        "downlink_speed_gbps", "radix_down", "radix_up", "downlink_latency_ns", "switch_latency_ns",
        "oversubscribed",      "bundle",     "queue_up", "queue_down"};
    for (std::size_t block = kHeader; rows.next();) {
      rows.expect_layout("Key value");
      const std::string key = lowercase(rows.fields().front());
      const std::vector<std::string>& known = block == kHeader ? header_keys : tier_keys;
      if (key == "tier") {
        block = static_cast<std::size_t>(
            rows.integer(1, "the tier", 0, get(kHeader, "tiers", 3) == 2 ? 1 : 2));
        continue;
      }
      if (std::count(known.begin(), known.end(), key) == 0)
        rows.refuse(excerpt(key) + " is no key here", "use " + list_alternatives(known));
      if (starts_with(key, "queue_") && !sizes_buffers) {
        rows.refuse(
            "a switch's ports share one buffer, and have no queue size of their own",
            "set switch.buffer.size or switch.buffer.egress_limit to take this line's place");
      }
      if (!blocks_[block].emplace(key, Entry{read_value(rows, key), rows.origin()}).second) {
        rows.refuse(key + " is given twice", "give it once in each tier");
      }
    }
    end_ = rows.origin();
  }

  std::int64_t get(std::size_t block, const std::string& key,
                   std::optional<std::int64_t> fallback = {}) const {
    if (const auto entry = blocks_[block].find(key); entry != blocks_[block].end())
      return entry->second.value;
    if (fallback) return *fallback;
    throw InputError(
        end_,
        fmt::format("{} lacks {}", block == kHeader ? "the header" : fmt::format("tier {}", block),
                    key),
        "add it");
  }

  /// Returns a key's value divided by `divisor`. Refuses the key if there is a remainder.
  std::int64_t over(std::size_t block, const std::string& key, std::int64_t divisor) const {
    if (get(block, key) % divisor != 0)
      refuse(block, key, fmt::format("a multiple of {}", divisor));
    return get(block, key) / divisor;
  }

  void expect(std::size_t block, const std::string& key, std::int64_t value) const {
    if (get(block, key) != value) refuse(block, key, std::to_string(value));
  }

  [[noreturn]] void refuse(std::size_t block, const std::string& key,
                           const std::string& wanted) const {
    throw InputError(blocks_[block].at(key).origin,
                     fmt::format("{} is {}, which does not fit the rest", key, get(block, key)),
                     "it must be " + wanted);
  }

  const Origin& end() const { return end_; }

 private:
  struct Entry {
    std::int64_t value;
    Origin origin;
  };

  std::array<std::map<std::string, Entry>, kHeader + 1> blocks_;
  Origin end_;
};

/// The radixes and speeds define the tree, so an oversubscription that is given must agree with
/// them.
void check_oversubscription(const Parameters& file, std::size_t tier) {
  const std::int64_t given = file.get(tier, "oversubscribed", 0);
  const std::int64_t down_gbps =
      file.get(tier, "radix_down") * file.get(tier, "downlink_speed_gbps");
  const std::int64_t up_gbps =
      file.get(tier, "radix_up") * file.get(tier + 1, "downlink_speed_gbps");
  if (given != 0 && given * up_gbps != down_gbps)
    file.refuse(tier, "oversubscribed", fmt::format("{} Gb/s down over {} up", down_gbps, up_gbps));
}

}  // namespace

Topology read_htsim_topology(RowReader& rows, const CableMaker& make_cable, bool sizes_buffers) {
  const Parameters file(rows, sizes_buffers);
  const std::int64_t tiers = file.get(kHeader, "tiers");
  if (tiers != 2 && tiers != 3) file.refuse(kHeader, "tiers", "2 or 3");
  const auto cable_below = [&](std::size_t tier) {
    const std::int64_t switches_ns = file.get(tier, "switch_latency_ns", 0) +
                                     (tier == 0 ? 0 : file.get(tier - 1, "switch_latency_ns", 0));
    return make_cable(
        file.get(tier, "downlink_speed_gbps") * kGbps,
        file.get(tier, "downlink_latency_ns") * kNanosecond + switches_ns * kNanosecond / 2);
  };

  Clos clos;
  if (file.get(0, "bundle", 1) != 1) file.refuse(0, "bundle", "1, since a host uses one link");
  if (tiers == 2) file.expect(kHeader, "podsize", file.get(kHeader, "nodes"));
  clos.pods = file.over(kHeader, "nodes", file.get(kHeader, "podsize"));
  clos.hosts_per_leaf = file.get(0, "radix_down");
  clos.leaves_per_pod = file.over(kHeader, "podsize", clos.hosts_per_leaf);
  clos.leaf_links = file.get(1, "bundle", 1);
  clos.spines_per_pod = file.over(0, "radix_up", clos.leaf_links);
  file.expect(1, "radix_down", clos.leaves_per_pod * clos.leaf_links);
  check_oversubscription(file, 0);
  clos.cables = {cable_below(0), cable_below(1)};
  if (tiers == 3) {
    clos.core_links = file.get(2, "bundle", 1);
    clos.cores_per_spine = file.over(1, "radix_up", clos.core_links);
    file.expect(2, "radix_down", clos.pods * clos.core_links);
    check_oversubscription(file, 1);
    clos.cables[2] = cable_below(2);
  }
  try {
    return clos.build();
  } catch (const ValueError& error) {
    throw error.at(file.end());
  }
}

}  // namespace weft
