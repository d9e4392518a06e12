#include "ledger_lines.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/replay_loop.hpp>

namespace weft {
namespace {

using Lines = std::vector<std::string>;

/// Returns text such as "1", "1 and 2" or "1, 2 and 3".
std::string listed(std::vector<int> numbers) {
  const int last = numbers.back();
  numbers.pop_back();
  return numbers.empty() ? fmt::to_string(last)
                         : fmt::format("{} and {}", fmt::join(numbers, ", "), last);
}

/// Returns text such as "4" or "4 to 8".
std::string range_text(std::int64_t min, std::int64_t max) {
  return min == max ? with_commas(min) : with_commas(min) + " to " + with_commas(max);
}

std::string pool_text(const PoolConfig& pool, Cells cells) {
  return fmt::format("{} in {} ({})", with_commas(cells), excerpt(pool.name),
                     describe_priorities(pool.priorities));
}

std::string bandwidth_text(const SwitchConfig& config) {
  const BufferConfig& buffer = config.buffer;
  std::vector<std::string> parts;
  for (const auto& [verb, cells] : {std::pair("writes", buffer.write_cells_per_cycle),
                                    {"reads", buffer.read_cells_per_cycle}}) {
    if (cells)
      parts.push_back(fmt::format(
          "{} {:g} cells a cycle ({} in full cells)", verb, *cells,
          format_rate(*cells *
                      static_cast<double>(8 * buffer.cell_bytes * config.pipeline.clock))));
  }
  return parts.empty() ? ""
                       : fmt::format("{} {}", buffer.slices > 1 ? "each slice" : "the memory",
                                     fmt::join(parts, " and "));
}

Lines slice_lines(const BufferConfig& buffer, const BufferPartition& partition,
                  const BufferPartition::Slice& slice) {
  Lines lines;
  if (buffer.slices > 1)
    lines.push_back(
        fmt::format("{}, written by {}", partition.text_of(slice), counted(slice.writers, "port")));
  const auto is_egress = [](const PoolConfig& pool) { return pool.is_egress; };
  if (!std::all_of(buffer.pools.begin(), buffer.pools.end(), is_egress))
    lines.push_back(pools_text(buffer, partition, slice));
  for (std::size_t place = 0; place < buffer.pools.size(); ++place) {
    if (buffer.pools[place].is_egress)
      lines.push_back("at egress, at most " + pool_text(buffer.pools[place], slice.pools[place]));
  }
  if (buffer.descriptors) lines.push_back(descriptors_text(slice));
  return lines;
}

/// Adds the lines of the slices. Identical slices are described once.
void add_slices(Lines& lines, const BufferConfig& buffer, const BufferPartition& partition) {
  std::vector<Lines> of_slice;
  std::map<Lines, std::vector<int>> alike;
  for (int slice = 0; slice < buffer.slices; ++slice)
    alike[of_slice.emplace_back(slice_lines(buffer, partition, partition.slices[slice]))].push_back(
        slice);
  for (int slice = 0; slice < buffer.slices; ++slice) {
    const std::vector<int>& numbers = alike[of_slice[slice]];
    if (numbers.front() != slice) continue;
    const std::string which =
        buffer.slices == 1 ? ""
                           : fmt::format("{} {}: ", numbers.size() > 1 ? "each of slices" : "slice",
                                         listed(numbers));
    for (const std::string& line : of_slice[slice]) lines.push_back(which + line);
  }
}

std::string pipelines_text(const PipelineConfig& pipeline, const std::vector<PortConfig>& ports) {
  std::vector<std::int64_t> sizes;
  for (const PipelineId id : pipeline.pipelines_of(rates_of(ports))) {
    sizes.resize(id + 1U);
    ++sizes[id];
  }
  const auto [min, max] = std::minmax_element(sizes.begin(), sizes.end());
  const auto rate = [&](std::optional<double> packets) {
    return packets ? fmt::format("{:.4g} G", *packets * ratio(pipeline.clock, 1'000'000'000))
                   : "any number of";
  };
  return fmt::format(
      "{} in use, of {} {}; each looks up {} packets a second, and sends {}",
      counted(static_cast<std::int64_t>(sizes.size()), "pipeline"), range_text(*min, *max),
      *max == 1 ? "port" : "ports", rate(pipeline.packets_per_cycle),
      pipeline.egress_packets_per_cycle ? rate(pipeline.egress_packets_per_cycle) : "any number");
}

std::string fifo_text(Bytes fifo_bytes, const BufferPartition& partition) {
  const auto [min, max] = std::minmax_element(partition.fifo_headroom_bytes.begin(),
                                              partition.fifo_headroom_bytes.end());
  return fmt::format(
      "apart from the buffer, each port queues {} B before its lookup{}", with_commas(fifo_bytes),
      *max == 0 ? "" : ", and has " + range_text(*min, *max) + " B of headroom there");
}

void add_replay_buffers(Lines& lines, const LinkConfig& link,
                        const std::vector<PortConfig>& ports) {
  std::vector<Bytes> sizes;
  for (const PortConfig& port : ports) {
    if (const auto& replay = link.layer_of(port.cable).replay)
      sizes.push_back(ReplayLoop(link.framing, *replay, port).buffer_bytes());
  }
  if (sizes.empty()) return;
  const auto [min, max] = std::minmax_element(sizes.begin(), sizes.end());
  lines.push_back(
      fmt::format("apart from the buffer, {} a replay buffer of {} B",
                  counted(static_cast<std::int64_t>(sizes.size()), "port has", "ports each have"),
                  range_text(*min, *max)));
}

}  // namespace

std::string describe_priorities(LaneMask priorities) {
  std::vector<int> numbers;
  for (; priorities != 0; priorities = without_lowest(priorities))
    numbers.push_back(lowest_lane(priorities));
  return (numbers.size() > 1 ? "priorities " : "priority ") + listed(numbers);
}

std::string pools_text(const BufferConfig& buffer, const BufferPartition& partition,
                       const BufferPartition::Slice& slice) {
  const auto users_of = [&](std::size_t place) {
    LaneMask users = 0;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
      users |= partition.ingress_pool[priority] == place ? lane_bit(priority) : LaneMask{0};
    return users;
  };
  std::vector<std::string> parts;
  for (std::size_t place = 0; place < buffer.pools.size(); ++place) {
    PoolConfig pool = buffer.pools[place];
    pool.priorities = users_of(place);
    if (!pool.is_egress) parts.push_back(pool_text(pool, slice.pools[place]));
  }
  std::string text =
      fmt::format("{} shared = {}", with_commas(slice.shared), fmt::join(parts, " + "));
  const Cells left = slice.pools[BufferPartition::kUnpooled];
  const LaneMask unpooled = users_of(BufferPartition::kUnpooled);
  if (left < 0) return text + fmt::format(" - {} lacking", with_commas(-left));
  if (unpooled != 0)
    return text +
           fmt::format(" + {} in no pool ({})", with_commas(left), describe_priorities(unpooled));
  return left > 0 ? text + fmt::format(" + {} unused", with_commas(left)) : text;
}

std::string descriptors_text(const BufferPartition::Slice& slice) {
  const std::int64_t shared = slice.descriptors - slice.descriptors_set_aside;
  return fmt::format("{} = {} for reserves and headroom {} {} {}",
                     counted(slice.descriptors, "descriptor"),
                     with_commas(slice.descriptors_set_aside), shared < 0 ? "-" : "+",
                     with_commas(std::abs(shared)), shared < 0 ? "lacking" : "shared");
}

std::vector<std::string> ledger_lines(const SwitchConfig& config, const BufferPartition& partition,
                                      const LinkConfig& link,
                                      const std::vector<PortConfig>& ports) {
  Lines lines{partition.text()};
  if (const Cells at_outputs = partition.port_reserves + partition.queue_reserves; at_outputs > 0) {
    const Cells reserved = partition.reserved - partition.lane_buffers;
    lines.push_back(fmt::format("{} reserved = {} for inputs + {} for output queues + {} for ports",
                                with_commas(reserved), with_commas(reserved - at_outputs),
                                with_commas(partition.queue_reserves),
                                with_commas(partition.port_reserves)));
  }
  add_slices(lines, config.buffer, partition);
  if (const std::string bandwidth = bandwidth_text(config); !bandwidth.empty())
    lines.push_back(bandwidth);
  if (ports.empty()) return lines;
  if (config.pipeline.ports || config.pipeline.count > 1)
    lines.push_back(pipelines_text(config.pipeline, ports));
  if (config.pipeline.fifo_bytes)
    lines.push_back(fifo_text(*config.pipeline.fifo_bytes, partition));
  add_replay_buffers(lines, link, ports);
  return lines;
}

}  // namespace weft
