#include <weft/base/detail/text.hpp>

#include "random_draft.hpp"

namespace weft {
namespace {

/// Removes the presets of other products, crossbars and datapath widths, including those in
/// overrides.
void forget_what_omni_path_refuses(RandomDraft& draft) {
  for (const std::string& line : split(std::string(draft.text()), '\n')) {
    const std::string key = line.substr(0, line.find(" = "));
    for (const char* words : {"\"quantum", "\"connectx", "switch.architecture", "switch.crossbar.",
                              "switch.pipeline.width"}) {
      if (line.find(words) != std::string::npos) draft.forget({key});
    }
  }
  draft.forget({"fabric.protocol", "link.mtu"});
}

/// The MTU only rises, so that datagrams still fit.
void choose_omni_path_mtu(RandomDraft& draft) {
  if (draft.mtu_bytes == 1000) draft.mtu_bytes = 1024;
  if (draft.mtu_bytes == 4096 && draft.chance(0.7)) {
    draft.mtu_bytes = draft.one_of({8192, 10240, 10240});
    draft.forget({"switch.credits.lane_buffer", "hca.receive_buffer"});
    if (draft.has_switches) draft.may_set(0.4, "switch.credits.lane_buffer", {"11KiB", "32KiB"});
  }
  draft.set("link.mtu", draft.mtu_bytes);
  if (!draft.mentions("switch.reduction.memory")) return;
  draft.forget({"switch.reduction.memory"});
  draft.set("switch.reduction.memory", draft.mtu_bytes * draft.one_of({1, 4, 64}));
}

void choose_preemption(RandomDraft& draft) {
  if (draft.may_set(0.1, "link.preemption.policy", {"none"})) return;
  if (draft.mtu_bytes < 4096 || draft.chance(0.3)) draft.set("link.preemption.large_packet", 512);
  draft.may_set(0.2, "link.preemption.small_packet", {"64B", "2KiB"});
  draft.may_set(0.3, "link.preemption.limit", {"256B", "unlimited"});
}

/// Small messages on a high lane, among large ones on the lowest.
void add_traffic_that_preempts(RandomDraft& draft) {
  draft.set("traffic.large.pattern", "shift");
  draft.set("traffic.large.size", draft.between(2, 12) * draft.mtu_bytes);
  draft.set("traffic.large.transport", draft.one_of({"rc", "rc", "uc"}));
  draft.expect_flows("traffic.large.", draft.hosts);
  draft.set("traffic.small.pattern", "bandwidth");
  draft.set("traffic.small.priority", 4);
  draft.set("traffic.small.size", draft.between(1, 200));
  draft.set("traffic.small.outstanding", draft.one_of({1, 8}));
  draft.expect_flows("traffic.small.", draft.set("traffic.small.iterations", draft.between(5, 40)));
}

/// Omni-Path's links replay every corrupted packet, and finish a packet that has started when they
/// go down. So link loss causes no drops.
void add_replayed_errors(RandomDraft& draft) {
  if (!draft.mentions("link.loss")) draft.may_set(0.4, "link.loss", {0.01, 0.2});
  draft.allowed_drops.erase(DropCause::kLinkLoss);
}

}  // namespace

void choose_random_omni_path(RandomDraft& draft) {
  if (!draft.is_infiniband || draft.mentions("fabric.subnets") || !draft.chance(0.35)) return;
  forget_what_omni_path_refuses(draft);
  draft.set("fabric.protocol", "omni_path");
  // The opa100 switch has no reduction engine.
  const bool reduces =
      draft.mentions("sharp") || draft.mentions("nvls") || draft.mentions("collnet");
  if (draft.has_switches && !draft.mentions("\nswitch.preset"))
    draft.set("switch.preset", reduces ? "generic" : "opa100");
  draft.may_set(0.3, "hca.preset", {"opa100"});
  draft.may_set(0.4, "link.crc_bits", {16, 48});
  choose_omni_path_mtu(draft);
  choose_preemption(draft);
  add_replayed_errors(draft);
  if (!draft.is_dragonfly && !draft.is_cut_off) add_traffic_that_preempts(draft);
}

}  // namespace weft
