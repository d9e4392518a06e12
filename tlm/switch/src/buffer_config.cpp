#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/link/detail/packet_room.hpp>
#include <weft/link/link_config.hpp>
#include <weft/switch/buffer_config.hpp>

#include "buffer_classes.hpp"

namespace weft {
namespace {

const SizeParameter kSize = declare("switch.buffer.size", "64MiB",
                                    "The size of a switch's packet memory. On InfiniBand, `auto` "
                                    "is the sum of the lane buffers.")
                                .between("1B", "1TiB")
                                .or_word("auto")
                                .default_when(fabric_has_virtual_lanes(), "auto");

const SizeParameter kCell =
    declare("switch.buffer.cell", "256B",
            "The unit in which memory is allocated. A packet takes a whole number of cells.")
        .between("1B", "64KiB")
        .when(fabric_is_ethernet());

/// In the order of BufferConfig::Extra.
const std::vector<std::string> kExtraNames{"nothing", "reserves", "reserves_and_headroom"};

const ChoiceParameter kSizeExcludes =
    declare("switch.buffer.size_excludes", "nothing",
            "The memory that is in addition to `size`, and is not taken out of it. Use this when a "
            "vendor gives only the size of the shared pool. Shared headroom is always taken out of "
            "`size`.")
        .one_of(kExtraNames)
        .when(fabric_is_ethernet());

const IntegerParameter kSlices =
    declare("switch.buffer.slices", "1",
            "The number of equal parts, or slices, into which the memory is divided. Each slice "
            "has its own accounts. Pipeline i writes to slice i modulo this number.")
        .between("1", "64")
        .when(fabric_is_ethernet());

Declaration slice_bandwidth(const std::string& name, const std::string& description) {
  return declare("switch.buffer." + name + "_cells_per_cycle", "unlimited", description)
      .between("0.001", "1000000")
      .or_word("unlimited")
      .when(fabric_is_ethernet());
}

const RealParameter kWriteCells = slice_bandwidth(
    "write", "The cells that each slice can write per cycle. If more arrive, its pipelines stall.");
const RealParameter kReadCells =
    slice_bandwidth(
        "read",
        "The cells that each slice can read per cycle. If more are needed, the outputs wait.")
        .when("switch.architecture", {"shared_buffer"});

const IntegerParameter kDescriptors =
    declare(
        "switch.buffer.descriptors", "unlimited",
        "The maximum number of packets in the memory, summed over all slices. Enough descriptors "
        "are set aside to fill the reserves and the headroom with the smallest packets.")
        .between("1", "1000000000000")
        .or_word("unlimited")
        .when(fabric_is_ethernet());

const ChoiceParameter kBufferPolicy =
    declare("switch.buffer.policy", "dynamic",
            "The policy that decides which packets enter the shared pool: dynamic thresholds, ABM, "
            "Reverie, Occamy, or push-out from the longest queue.")
        .one_from(BufferPolicies::names)
        .when(fabric_is_ethernet());

const SizeParameter kReserved =
    declare("switch.buffer.reserved", "4KiB",
            "The memory that each input port reserves for each lossless priority.")
        .between("0B", "1TiB")
        .when(fabric_is_ethernet())
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kQueueReserved =
    declare("switch.buffer.queue_reserved", "0B",
            "The memory that each of a port's 8 output queues reserves in each slice. A queue uses "
            "its reserve before the shared pool.")
        .between("0B", "1TiB")
        .when(fabric_is_ethernet());

const SizeParameter kPortReserved =
    declare("switch.buffer.port_reserved", "0B",
            "A further reserve for each output port, summed over all slices. While the port has "
            "less than this queued, the reserve takes a packet that would otherwise be dropped. If "
            "a scenario changes `size` but not this key, a preset's value is reduced so that all "
            "the ports together take at most a tenth of `size`.")
        .between("0B", "1TiB")
        .when(fabric_is_ethernet());

const RealParameter kAlpha =
    declare("switch.buffer.alpha", "0.125",
            "The dynamic ingress threshold: each port and priority may hold alpha times the free "
            "shared pool. Above the threshold, a lossless priority is paused. Under the `dynamic` "
            "policy, a lossy priority is dropped.")
        .between("0.0001", "10000")
        .or_word("none")
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const SizeParameter kIngressLimit =
    declare("switch.buffer.ingress_limit", "none",
            "The static ingress threshold: how much of the shared pool each port and priority may "
            "hold. If `alpha` is set too, the lower threshold applies.")
        .between("0B", "1TiB")
        .or_word("none")
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const RealParameter kEgressAlpha =
    declare("switch.buffer.egress_alpha", "auto",
            "The dynamic egress threshold: an output queue drops packets above alpha times the "
            "free shared pool. With `auto`, lossy priorities have an alpha of 1, or 8 under "
            "`occamy`, and lossless priorities have no threshold. A number applies to both kinds.")
        .between("0.0001", "10000")
        .one_of({"auto", "none"})
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const SizeParameter kEgressLimit =
    declare("switch.buffer.egress_limit", "none",
            "The static egress threshold: the length above which an output queue drops packets. It "
            "applies to lossless queues too.")
        .between("1B", "1TiB")
        .or_word("none")
        .when(fabric_is_ethernet())
        .when(policy_uses_thresholds());

const SizeParameter kHeadroom =
    declare("switch.pfc.headroom", "auto",
            "The memory, per port and lossless priority, for the packets that still arrive after "
            "the switch has decided to pause. `auto` is enough for any packet size.")
        .between("0B", "1TiB")
        .or_word("auto")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kSharedHeadroom =
    declare("switch.pfc.shared_headroom", "none",
            "The size of one headroom pool for all ports, which replaces their private headroom. "
            "Each port and priority may take up to `headroom` from it.")
        .between("0B", "1TiB")
        .or_word("none")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kXonOffset =
    declare(
        "switch.pfc.xon_offset", "16KiB",
        "How far a paused priority's occupancy must fall below its threshold before it resumes.")
        .between("0B", "1TiB")
        .when("switch.pfc.enabled", {"true"})
        .when(policy_uses_thresholds());

const SizeParameter kLaneBuffer =
    declare("switch.credits.lane_buffer", "128KiB",
            "The size of the input buffer of each port and lane. `auto` is 128 KiB. On Ethernet, "
            "`auto` is larger where a link needs more to carry full packets at line rate.")
        .between("1B", "1GiB")
        .or_word("auto")
        .default_when(fabric_is_ethernet(), "auto")
        .when(some_link_has_credits());

void read_lanes(const Settings& settings, const LinkConfig& link, BufferConfig& config) {
  const std::optional<Bytes> given = settings.find(kLaneBuffer);
  if (!given && !link.framing.is_infiniband()) return;  // the plan sizes each port's buffer
  config.lane_bytes = given.value_or(128 * 1024);
  const Bytes min_bytes =
      link.blocks_in(link.framing.largest_frame_bytes()) * link.credit_block_bytes;
  require_room_for_packet(settings, kLaneBuffer.declaration().key, config.lane_bytes, min_bytes);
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
