// The keys of credits and PFC, on which all the devices of a fabric must agree.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>

namespace weft {
namespace {

const SizeParameter kCreditBlock =
    declare("switch.credits.block", "64B",
            "The size of one credit. A lane can have at most 2,048 credits on InfiniBand and "
            "Omni-Path, and 524,288 on Ethernet, so long, fast links need larger blocks.")
        .between("1B", "64KiB")
        .default_when(fabric_is_ethernet(), "128B")
        .when(some_link_has_credits());

const Condition kCreditsAreEthernets =
    fabric_is_ethernet().because("only Ethernet's credits have this setting");

const SizeParameter kCreditOverhead =
    declare("link.credits.overhead", "0B",
            "Bytes that are added to a packet's size before it is rounded up to whole credits.")
        .between("0B", "1KiB")
        .when(kCreditsAreEthernets)
        .when(some_link_has_credits());

const SizeParameter kCreditSpacing =
    declare("link.credits.spacing", "6400B",
            "The minimum distance between two credit updates from a port, in bytes of wire time.")
        .between("64B", "256KiB")
        .when(kCreditsAreEthernets)
        .when(some_link_has_credits());

const DurationParameter kCreditSync =
    declare("link.credits.sync_interval", "256us",
            "How often a sender sends its total of consumed credits. The receiver uses the total "
            "to return the credits of lost packets.")
        .between("1us", "1s")
        .when(kCreditsAreEthernets)
        .when(some_link_has_credits());

const Condition kMayHavePfc =
    fabric_is_ethernet().because("InfiniBand and Omni-Path links use credits, not PFC");
const TableCondition kSwitchPfcIsEthernets("switch.pfc", kMayHavePfc, {"switch.pfc.enabled"});
const TableCondition kAdapterPfcIsEthernets("hca.pfc", kMayHavePfc);

const FlagParameter kPfcEnabled = declare("switch.pfc.enabled", "true",
                                          "Turns on priority flow control (PFC). Without it every "
                                          "priority is lossy, unless links use credits.")
                                      .default_when(fabric_has_virtual_lanes(), "false");

const IntegerListParameter kPfcPriorities =
    declare("switch.pfc.priorities", "[3]",
            "The lossless priorities. Traffic that sets no priority uses the first.")
        .between("0", "7");

const IntegerParameter kPauseQuanta =
    declare("switch.pfc.quanta", "65535", "How long a pause lasts, in quanta of 512 bit times.")
        .between("2", "65535")
        .when("switch.pfc.enabled", {"true"});

const IntegerParameter kRefreshQuanta =
    declare("switch.pfc.refresh_quanta", "auto",
            "The time after which a pause frame is repeated, if the pause is still needed. `auto` "
            "is half of `quanta`.")
        .between("8", "65535")
        .or_word("auto")
        .when("switch.pfc.enabled", {"true"});

/// With more frequent refreshes, a link would carry little but pause frames.
constexpr std::int64_t kMinRefreshQuanta = 8;

void read_credits(const Settings& settings, LinkConfig& config) {
  config.credit_block_bytes = settings.get(kCreditBlock);
  if (!config.framing.is_infiniband()) {
    config.credit_overhead_bytes = settings.get(kCreditOverhead);
    config.credit_spacing_bytes = settings.get(kCreditSpacing);
    config.credit_sync_ps = settings.get(kCreditSync);
    return;
  }
  const Bytes largest = config.framing.largest_frame_bytes();
  if (config.blocks_in(largest) > kMaxCreditsAdvertised) {
    throw settings.error(
        kCreditBlock,
        {fmt::format("a packet of {} B needs more than the 2,048 credits that a lane can offer",
                     largest),
         fmt::format("use at least {}B", divide_up(largest, kMaxCreditsAdvertised))});
  }
}

void read_priorities(const Settings& settings, LinkConfig& config) {
  const std::vector<std::int64_t> priorities = settings.get(kPfcPriorities);
  if (!priorities.empty()) config.default_priority = static_cast<Priority>(priorities.front());
  if (config.has_credits || settings.get(kPfcEnabled))
    config.lossless_lanes = lane_mask(priorities);
}

void read_pfc(const Settings& settings, LinkConfig& config) {
  if (config.framing.is_infiniband()) {
    throw settings.error(kPfcEnabled, {protocol_title(settings) + " links use credits, not PFC",
                                       "remove the key, or set fabric.protocol = \"roce\""});
  }
  config.pfc_priorities = config.lossless_lanes;
  const std::int64_t quanta = settings.get(kPauseQuanta);
  config.pause_quanta = static_cast<std::uint16_t>(quanta);
  config.refresh_quanta = static_cast<std::uint16_t>(
      settings.find(kRefreshQuanta).value_or(std::max(quanta / 2, kMinRefreshQuanta)));
}

}  // namespace

LinkConfig LinkConfig::from(const Settings& settings) {
  LinkConfig config;
  config.framing = Framing::from(settings);
  config.qos = QosConfig::from(settings);
  config.layers.push_back(LinkLayer::from(settings));
  config.has_credits = settings.holds_anywhere(some_link_has_credits());
  if (config.framing.is_infiniband()) {
    config.lossless_lanes = first_lanes(config.qos.lanes);
  } else {
    read_priorities(settings, config);
  }
  if (settings.get(kPfcEnabled)) read_pfc(settings, config);
  if (config.has_credits) read_credits(settings, config);
  return config;
}

}  // namespace weft
