#include "random_draft.hpp"

namespace weft {
namespace {

/// Sometimes replaces PFC with credits, unless the draft tests a feature of PFC. Returns true if it
/// did.
bool may_add_ethernet_credits(RandomDraft& draft) {
  if (!draft.has_pfc || draft.mentions("pause_storm") || draft.mentions("pfc.watchdog") ||
      draft.mentions("pfc.headroom") || !draft.chance(0.3))
    return false;
  draft.forget({"switch.pfc.enabled", "switch.pfc.xon_offset", "switch.pfc.quanta",
                "hca.pfc.response_delay"});
  draft.set("link.flow_control", "credits");
  if (draft.has_switches) draft.may_set(0.5, "switch.credits.lane_buffer", {"5KiB", "16KiB"});
  draft.may_set(0.2, "switch.credits.block", {"32B", "256B"});
  draft.may_set(0.2, "link.credits.overhead", {"20B"});
  draft.may_set(0.2, "link.credits.spacing", {"400B", "64KiB"});
  draft.may_set(0.3, "link.credits.sync_interval", {"2us", "20us"});
  return true;
}

void add_link_retry(RandomDraft& draft, bool has_pauses) {
  const bool is_everywhere = draft.chance(0.8);
  const std::string table = is_everywhere ? "link." : "override.retried.link.";
  if (!is_everywhere) draft.set("override.retried.match", "host[01]");
  draft.set(table + "retry", true);
  draft.may_set(0.3, table + "replay.buffer", {"5KiB", "32KiB"});
  draft.may_set(0.2, table + "replay.frames", {1, 7});
  draft.may_set(0.2, table + "replay.ack_spacing", {"64B", "16KiB"});
  if (!draft.mentions("link.loss") && draft.may_set(0.6, table + "loss", {0.001, 0.02}) &&
      has_pauses)  // a pause can be corrupted twice
    draft.allow({DropCause::kHeadroomFull, DropCause::kReceiveBufferFull, DropCause::kLookup});
  if (is_everywhere) draft.allowed_drops.erase(DropCause::kLinkLoss);

  const bool gives_up_soon = draft.chance(0.3);
  draft.set(table + "replay.max_replays", gives_up_soon ? draft.between(0, 1) : 20);
  if (gives_up_soon) draft.may_set(0.3, table + "replay.max_age", {"3us"});
  if (gives_up_soon || draft.mentions("link_down") || draft.mentions("link_errors"))
    draft.allow({DropCause::kReplayFlush});
}

}  // namespace

void add_random_link_layer(RandomDraft& draft) {
  if (draft.is_infiniband) return;
  const bool has_credits = may_add_ethernet_credits(draft);
  // With so few descriptors, and with retry preventing cut-through, go-back-N can lose the same
  // packet for ever.
  if (draft.mentions("buffer.descriptors")) return;
  if (draft.chance(0.3)) add_link_retry(draft, draft.has_pfc && !has_credits);
}

}  // namespace weft
