#include <algorithm>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>

#include "buffer_classes.hpp"

namespace weft {
namespace {

const SizeParameter kSize =
    declare(
        "switch.buffer.size", "64MiB",
        "The packet memory of a switch. On InfiniBand, `auto` is what the lanes' buffers come to.")
        .between("1B", "1TiB")
        .or_word("auto")
        .default_when(fabric_has_virtual_lanes(), "auto");

const SizeParameter kCell =
    declare("switch.buffer.cell", "256B", "The unit of memory; a packet takes whole cells.")
        .between("1B", "64KiB")
        .when(fabric_is_ethernet());

/// In the order of BufferConfig::Extra.
const std::vector<std::string> kExtraNames{"nothing", "reserves", "reserves_and_headroom"};

const ChoiceParameter kSizeExcludes =
    declare("switch.buffer.size_excludes", "nothing",
            "What is further memory, and does not come out of `size`. Some vendors give only the "
            "size of their pool. Shared headroom always comes out of `size`.")
        .one_of(kExtraNames)
        .when(fabric_is_ethernet());

const IntegerParameter kSlices =
    declare("switch.buffer.slices", "1",
            "Equal parts of the memory, each with its own accounts. Pipeline i writes to slice i "
            "modulo this number.")
        .between("1", "64")
        .when(fabric_is_ethernet());

Declaration slice_bandwidth(const std::string& name, const std::string& description) {
  return declare("switch.buffer." + name + "_cells_per_cycle", "unlimited", description)
      .between("0.001", "1000000")
      .or_word("unlimited")
      .when(fabric_is_ethernet());
}

const RealParameter kWriteCells = slice_bandwidth(
    "write", "Cells that each slice takes in a cycle. Beyond that, its pipelines stall.");
const RealParameter kReadCells =
    slice_bandwidth("read", "Cells that each slice gives in a cycle. Beyond that, outputs wait.")
        .when("switch.architecture", {"shared_buffer"});

const IntegerParameter kDescriptors =
    declare("switch.buffer.descriptors", "unlimited",
            "Packets that the memory can keep track of, over all slices. Enough to fill the "
            "reserves and the headroom with the smallest are set aside.")
        .between("1", "1000000000000")
        .or_word("unlimited")
        .when(fabric_is_ethernet());

const ChoiceParameter kBufferPolicy =
    declare("switch.buffer.policy", "dynamic",
            "What decides which packets enter the shared pool: dynamic thresholds, ABM, Reverie, "
            "Occamy, or push-out from the longest queue.")
        .one_from(BufferPolicies::names)
        .when(fabric_is_ethernet());

const SizeParameter kReserved = declare("switch.buffer.reserved", "4KiB",
                                        "Memory that each port keeps for each lossless priority.")
                                    .between("0B", "1TiB")
                                    .when(fabric_is_ethernet())
                                    .when("switch.pfc.enabled", {"true"});

const SizeParameter kQueueReserved =
    declare("switch.buffer.queue_reserved", "0B",
            "Memory that each of a port's 8 output queues keeps in each slice, and uses first.")
        .between("0B", "1TiB")
        .when(fabric_is_ethernet());

const SizeParameter kPortReserved =
    declare(
        "switch.buffer.port_reserved", "0B",
        "Memory that each port keeps beyond those, over all slices. While less than that is "
        "bound for the port, it takes a packet that would be dropped. If a scenario "
        "changes only `size`, a preset's value shrinks so that it takes at most a tenth of that.")
        .between("0B", "1TiB")
        .when(fabric_is_ethernet());

const RealParameter kAlpha =
    declare(
        "switch.buffer.alpha", "0.125",
        "The dynamic ingress threshold: a port and priority may hold alpha times the free "
        "shared pool. Past it a lossless priority pauses, and under `dynamic` a lossy one drops.")
        .between("0.0001", "10000")
        .or_word("none")
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const SizeParameter kIngressLimit =
    declare("switch.buffer.ingress_limit", "none",
            "The static ingress threshold, on the same share as `alpha`. The lower one holds.")
        .between("0B", "1TiB")
        .or_word("none")
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const RealParameter kEgressAlpha =
    declare("switch.buffer.egress_alpha", "auto",
            "The dynamic egress threshold: past alpha times the free shared pool, a queue drops. "
            "`auto` is 1 for lossy priorities, or 8 under `occamy`, and none for lossless ones; a "
            "number holds for both.")
        .between("0.0001", "10000")
        .one_of({"auto", "none"})
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const SizeParameter kEgressLimit =
    declare("switch.buffer.egress_limit", "none",
            "The static egress threshold of every queue, lossless ones included.")
        .between("1B", "1TiB")
        .or_word("none")
        .when(fabric_is_ethernet())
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
    declare("switch.credits.lane_buffer", "128KiB",
            "The input buffer of each port and lane. `auto` is 128 KiB, or on Ethernet more where "
            "a link needs it to carry full packets at line rate.")
        .between("1B", "1GiB")
        .or_word("auto")
        .default_when(fabric_is_ethernet(), "auto")
        .when(some_link_has_credits());

void read_lanes(const Settings& settings, const LinkConfig& link, BufferConfig& config) {
  const std::optional<Bytes> given = settings.find(kLaneBuffer);
  if (!given && !link.framing.is_infiniband()) return;  // the plan sizes each port's buffer
  config.lane_bytes = given.value_or(128 * 1024);
  const Bytes least = link.blocks_in(link.framing.largest_frame_bytes()) * link.credit_block_bytes;
  if (config.lane_bytes < least) {
    throw settings.error(kLaneBuffer,
                         {fmt::format("{} B cannot hold one full packet", config.lane_bytes),
                          fmt::format("use at least {}B, or lower link.mtu", least)});
  }
}

void read_memory(const Settings& settings, BufferConfig& config) {
  if (!config.size_bytes) {
    throw settings.error(kSize, {"a shared pool has no automatic size", R"(give one, as "64MiB")"});
  }
  config.cell_bytes = settings.get(kCell);
  config.extra = static_cast<BufferConfig::Extra>(
      std::find(kExtraNames.begin(), kExtraNames.end(), settings.get(kSizeExcludes)) -
      kExtraNames.begin());
  config.slices = static_cast<int>(settings.get(kSlices));
  config.write_cells_per_cycle = settings.find(kWriteCells);
  config.read_cells_per_cycle = settings.find(kReadCells);
  config.descriptors = settings.find(kDescriptors);
  config.reserved_bytes = settings.get(kReserved);
  config.queue_reserved_bytes = settings.get(kQueueReserved);
  config.port_reserved_bytes = settings.get(kPortReserved);
  config.caps_port_reserves = settings.is_changed(kSize.declaration().key) &&
                              !settings.is_changed(kPortReserved.declaration().key);
  config.headroom_bytes = settings.find(kHeadroom);
  config.shared_headroom_bytes = settings.find(kSharedHeadroom);
}

void read_policy(const Settings& settings, BufferConfig& config) {
  config.policy = BufferPolicies::find(settings.get(kBufferPolicy))(settings);
  config.policy_traits = BufferPolicies::traits(settings.get(kBufferPolicy));
  if (!config.policy_traits.uses_thresholds) return;
  config.ingress = {settings.find(kAlpha), settings.find(kIngressLimit)};
  config.lossless_egress = {settings.find(kEgressAlpha), settings.find(kEgressLimit)};
  config.lossy_egress = config.lossless_egress;
  if (settings.text(kEgressAlpha) == "auto")
    config.lossy_egress.alpha = config.policy_traits.lossy_egress_alpha;
  config.xon_offset_bytes = settings.get(kXonOffset);
}

}  // namespace

BufferConfig BufferConfig::from(const Settings& settings, const LinkConfig& link) {
  BufferConfig config{settings.find(kSize), link.credit_block_bytes, !link.framing.is_infiniband()};
  if (link.has_credits) read_lanes(settings, link, config);
  if (!config.has_shared_pool) return config;
  read_memory(settings, config);
  read_policy(settings, config);
  read_pools_and_classes(settings, link, config);
  return config;
}

BufferClasses BufferConfig::general_classes() const {
  BufferClasses general;
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    BufferClass& of = general[priority];
    of.lossless = {reserved_bytes, ingress, lossless_egress};
    of.lossy = {0, ingress, lossy_egress};
    if (!policy_traits.has_lossy_ingress_alpha) of.lossy.ingress.alpha.reset();
    of.headroom_bytes = headroom_bytes;
    of.xon_offset_bytes = xon_offset_bytes;
    of.queue_reserved_bytes = queue_reserved_bytes;
    of.group = of.queue = priority;
  }
  return general;
}

}  // namespace weft
