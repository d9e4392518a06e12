#include "pools.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft {
namespace {

constexpr const char* kMemoryKey = "switch.buffer.size";

using PrioritiesByPool = std::map<std::string, std::vector<int>>;

/// Returns a pool's size. Its type and mode are marked as used, since they follow from the profiles
/// that name the pool.
Bytes size_of_pool(const SonicTable& table, const std::string& name) {
  const SonicRow& pool = row_of(table, name, "pool");
  pool.read("type");
  pool.read("mode");
  return pool.number("size");
}

/// Writes a [switch.pool] table. If the scenario sets the memory's size itself, the pool's size
/// from the file is dropped.
void write_pool(std::string name, const char* side, const std::vector<int>& priorities, Bytes bytes,
                Import& import) {
  std::replace(name.begin(), name.end(), '.', '_');
  const std::string table = "switch.pool." + name + ".";
  import.values[table + "side"] = side;
  import.values[table + "priorities"] = fmt::format("[{}]", fmt::join(priorities, ", "));
  if (bytes == 0) return;
  import.values[table + "size"] = fmt::to_string(bytes);
  import.general_keys[table + "size"] = {kMemoryKey};
}

/// Imports the memory's size, and returns it. Vendors differ in what a pool's size includes. If
/// there is one ingress pool, and the file's largest pool has no room for it plus its xoff, it is
/// taken to be the whole memory. Otherwise the ingress pools are only the shared part.
Bytes import_memory(Bytes pooled, std::size_t pools, Bytes headroom, Bytes largest,
                    Import& import) {
  if (pooled == 0) {
    import.notes.push_back(fmt::format(
        "its lossless pool has no size, so {}",
        largest > 0 ? "the memory is taken to be its largest pool" : "switch.buffer.size stands"));
    if (largest > 0) import.values[kMemoryKey] = fmt::to_string(largest);
    return largest;
  }
  const bool is_whole = pools == 1 && (pooled == largest || pooled + headroom > largest);
  const Bytes memory = is_whole ? pooled : pooled + headroom;
  import.values[kMemoryKey] = fmt::to_string(memory);
  if (!is_whole) {
    import.values["switch.buffer.size_excludes"] = "reserves_and_headroom";
    import.general_keys["switch.buffer.size_excludes"] = {kMemoryKey};
  }
  if (headroom > 0 || !is_whole) {
    import.notes.push_back(
        fmt::format("its lossless pool's size is taken to {}; switch.buffer.size overrides that",
                    is_whole ? "include its xoff" : "leave out its xoff and the reserves"));
  }
  return memory;
}

}  // namespace

void SonicPools::import_from(const SonicTable& table, Import& import) const {
  Bytes largest = 0;
  // Read copies of the rows, so that a pool that no profile names is still reported as not used.
  for (const auto& entry : table)
    largest = std::max<Bytes>(largest, SonicRow(entry.second).number("size"));
  PrioritiesByPool at_ingress{{lossless, {}}};
  PrioritiesByPool at_egress;
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    at_ingress[ingress[priority].empty() ? lossless : ingress[priority]].push_back(priority);
    if (!egress[priority].empty()) at_egress[egress[priority]].push_back(priority);
  }
  const bool has_sizes = size_of_pool(table, lossless) > 0;
  const Bytes headroom = table.at(lossless).number("xoff");
  if (headroom > 0) import.values["switch.pfc.shared_headroom"] = fmt::to_string(headroom);
  if (at_ingress[lossless].empty()) at_ingress.erase(lossless);

  Bytes pooled = 0;
  for (const auto& [name, priorities] : at_ingress) {
    const Bytes bytes = size_of_pool(table, name);
    pooled += has_sizes ? bytes : 0;
    if (at_ingress.size() > 1)
      write_pool(name, "ingress", priorities, name == lossless ? 0 : bytes, import);
  }
  const Bytes memory = import_memory(pooled, at_ingress.size(), headroom, largest, import);
  for (const auto& [name, priorities] : at_egress) {
    const Bytes bytes = size_of_pool(table, name);
    const bool limits = bytes > 0 && bytes < memory;
    if (at_ingress.count(name) == 0 &&
        (limits || (lane_mask(priorities) & lossless_with_alpha) != 0))
      write_pool(name, "egress", priorities, limits ? bytes : 0, import);
  }
}

}  // namespace weft
