#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>

namespace weft {
namespace {

const SizeParameter kSize =
    declare(
        "switch.buffer.size", "64MiB",
        "The packet memory of a switch. On InfiniBand, `auto` is what the lanes' buffers come to.")
        .between("1B", "1TiB")
        .or_word("auto")
        .default_when("fabric.protocol", "infiniband", "auto");

const SizeParameter kCell =
    declare("switch.buffer.cell", "256B", "The unit of memory; a packet takes whole cells.")
        .between("1B", "64KiB")
        .when("fabric.protocol", {"roce"});

const ChoiceParameter kBufferPolicy =
    declare("switch.buffer.policy", "dynamic",
            "What decides which packets enter the shared pool. `dynamic` follows the thresholds.")
        .one_from(BufferPolicies::names)
        .when("fabric.protocol", {"roce"});

Condition policy_uses_thresholds() {
  return {"switch.buffer.policy", {}, false, [] {
            return BufferPolicies::names_if(&BufferPolicyTraits::uses_thresholds);
          }};
}

const SizeParameter kReserved = declare("switch.buffer.reserved", "4KiB",
                                        "Memory that each port keeps for each lossless priority.")
                                    .between("0B", "1TiB")
                                    .when("fabric.protocol", {"roce"})
                                    .when("switch.pfc.enabled", {"true"});

const RealParameter kAlpha =
    declare("switch.buffer.alpha", "0.125",
            "The dynamic ingress threshold: a port and priority may hold alpha times the free "
            "shared pool. Past it a lossless priority pauses and a lossy one drops.")
        .between("0.0001", "10000")
        .or_word("none")
        .when("fabric.protocol", {"roce"})
        .when(policy_uses_thresholds());

const SizeParameter kIngressLimit =
    declare("switch.buffer.ingress_limit", "none",
            "The static ingress threshold, on the same share as `alpha`. The lower one holds.")
        .between("0B", "1TiB")
        .or_word("none")
        .when("fabric.protocol", {"roce"})
        .when(policy_uses_thresholds());

const RealParameter kEgressAlpha =
    declare("switch.buffer.egress_alpha", "auto",
            "The dynamic egress threshold: past alpha times the free shared pool, a queue drops. "
            "`auto` is 1 for lossy priorities and none for lossless ones; a number holds for both.")
        .between("0.0001", "10000")
        .one_of({"auto", "none"})
        .when("fabric.protocol", {"roce"})
        .when(policy_uses_thresholds());

const SizeParameter kEgressLimit =
    declare("switch.buffer.egress_limit", "none",
            "The static egress threshold of every queue, lossless ones included.")
        .between("1B", "1TiB")
        .or_word("none")
        .when("fabric.protocol", {"roce"})
        .when(policy_uses_thresholds());

const SizeParameter kHeadroom =
    declare("switch.pfc.headroom", "auto",
            "Memory, for each port and lossless priority, for what arrives after a pause is "
            "decided. `auto` is enough at any packet size.")
        .between("0B", "1TiB")
        .or_word("auto")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kSharedHeadroom =
    declare("switch.pfc.shared_headroom", "none",
            "One headroom pool for all ports, in place of private headroom. A port and priority "
            "may take up to `headroom` of it.")
        .between("0B", "1TiB")
        .or_word("none")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kXonOffset =
    declare("switch.pfc.xon_offset", "16KiB",
            "How far below its threshold a paused priority must fall to resume.")
        .between("0B", "1TiB")
        .when("switch.pfc.enabled", {"true"})
        .when(policy_uses_thresholds());

const SizeParameter kLaneBuffer =
    declare("switch.credits.lane_buffer", "128KiB", "The input buffer of each port and lane.")
        .between("1B", "1GiB")
        .when(some_link_has_credits());

void read_lanes(const Settings& settings, const LinkConfig& link, BufferConfig& config) {
  config.lane_bytes = settings.get(kLaneBuffer);
  const Bytes least = link.blocks_in(link.framing.largest_frame_bytes()) * link.credit_block_bytes;
  if (config.lane_bytes < least) {
    throw settings.error(kLaneBuffer,
                         {fmt::format("{} B cannot hold one full packet", config.lane_bytes),
                          fmt::format("use at least {}B, or lower link.mtu", least)});
  }
}

void read_pool(const Settings& settings, BufferConfig& config) {
  if (!config.size_bytes) {
    throw settings.error(kSize, {"a shared pool has no automatic size", R"(give one, as "64MiB")"});
  }
  config.cell_bytes = settings.get(kCell);
  config.reserved_bytes = settings.get(kReserved);
  config.headroom_bytes = settings.find(kHeadroom);
  config.shared_headroom_bytes = settings.find(kSharedHeadroom);
  config.policy = BufferPolicies::find(settings.get(kBufferPolicy))(settings);
  config.policy_traits = BufferPolicies::traits(settings.get(kBufferPolicy));
  if (!config.policy_traits.uses_thresholds) return;
  config.ingress = {settings.find(kAlpha), settings.find(kIngressLimit)};
  config.lossless_egress = {settings.find(kEgressAlpha), settings.find(kEgressLimit)};
  config.lossy_egress = config.lossless_egress;
  if (settings.text(kEgressAlpha) == "auto") config.lossy_egress.alpha = 1;
  config.xon_offset_bytes = settings.get(kXonOffset);
}

}  // namespace

BufferConfig BufferConfig::from(const Settings& settings, const LinkConfig& link) {
  BufferConfig config{settings.find(kSize), link.credit_block_bytes, !link.framing.is_infiniband()};
  if (link.has_credits) read_lanes(settings, link, config);
  if (config.has_shared_pool) read_pool(settings, config);
  return config;
}

}  // namespace weft
