// Omni-Path's pre-emption by rank, with the limits that its fabric manager can set.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>

namespace weft {
namespace {

Declaration ranked_key(const std::string& name, const std::string& default_text,
                       const std::string& description) {
  return declare("link.preemption." + name, default_text, description)
      .when("link.preemption.policy", {"ranked"});
}

const IntegerListParameter kRanks =
    ranked_key("ranks", "auto",
               "The rank of each lane, starting with lane 0. A lane pre-empts lanes of lower rank. "
               "A lane with rank 0, or with no entry, neither pre-empts nor is pre-empted. `auto` "
               "ranks lanes by number, but gives the same rank to the lanes that one priority "
               "passes through in a dragonfly or a torus.")
        .between("0", "127")
        .or_word("auto");

const SizeParameter kSmallPacket =
    ranked_key("small_packet", "256B",
               "The maximum size, with headers, of a packet that may pre-empt another.")
        .between("32B", "8KiB");

const SizeParameter kLargePacket =
    ranked_key("large_packet", "4096B",
               "The minimum size, with headers, of a packet that may be pre-empted.")
        .between("512B", "8KiB");

const SizeParameter kPreemptLimit =
    ranked_key("limit", "4096B",
               "The maximum total size of the packets that pre-empt one packet on one link.")
        .between("0B", "65024B")
        .or_word("unlimited");

using LaneRanks = std::array<std::uint8_t, kServiceLevels>;

struct RankedConfig {
  Bytes small_bytes;
  Bytes large_bytes;
  Bytes limit_bytes;
  LaneRanks ranks{};
};

/// Lanes that one priority passes through share a rank. A packet moves to the next lane only to
/// avoid deadlock, and must not become more urgent by doing so.
LaneRanks ranks_by_number(const LinkConfig& link) {
  LaneRanks ranks{};
  for (Lane lane = 0; lane < link.qos.lanes; ++lane)
    ranks[lane] = static_cast<std::uint8_t>(lane / link.lanes_a_priority + 1);
  return ranks;
}

class RankedPreemption final : public Preemption {
 public:
  explicit RankedPreemption(const RankedConfig& config) : config_(config) {}

  LaneMask lanes_above(Lane lane, Bytes frame_bytes) override {
    if (frame_bytes < config_.large_bytes || config_.ranks[lane] == 0) return 0;
    LaneMask lanes = 0;
    for (Lane other = 0; other < kNoLane; ++other) {
      if (config_.ranks[other] > config_.ranks[lane]) lanes |= lane_bit(other);
    }
    return lanes;
  }

  /// The highest rank goes first, and within a rank the lowest lane.
  Lane pick(LaneMask ready, const HeadPackets& heads, Bytes inserted_bytes) override {
    const Bytes max_bytes = std::min(config_.small_bytes, config_.limit_bytes - inserted_bytes);
    Lane best = kNoLane;
    for (; ready != 0; ready = without_lowest(ready)) {
      const Lane lane = lowest_lane(ready);
      if (config_.ranks[lane] > config_.ranks[best] && heads[lane].frame_bytes <= max_bytes)
        best = lane;
    }
    return best;
  }

 private:
  RankedConfig config_;
};

const Preemptions::Shipped kRanked("ranked", [](const Settings& settings) {
  RankedConfig config{settings.get(kSmallPacket), settings.get(kLargePacket),
                      settings.find(kPreemptLimit).value_or(kUnlimited)};
  const auto ranks = settings.find(kRanks);
  const auto lanes = static_cast<std::size_t>(QosConfig::from(settings).lanes);
  if (ranks && ranks->size() > lanes) {
    throw settings.error(kRanks, {fmt::format("the list has {} ranks", ranks->size()),
                                  fmt::format("give at most {}, or raise link.qos.lanes", lanes)});
  }
  for (std::size_t lane = 0; ranks && lane < ranks->size(); ++lane)
    config.ranks[lane] = static_cast<std::uint8_t>((*ranks)[lane]);
  return PreemptionScheme{[config, is_auto = !ranks](const PortContext& context) {
    RankedConfig own = config;
    if (is_auto) own.ranks = ranks_by_number(context.link);
    return std::make_unique<RankedPreemption>(own);
  }};
});

}  // namespace
}  // namespace weft
