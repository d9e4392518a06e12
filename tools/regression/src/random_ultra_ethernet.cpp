#include "random_draft.hpp"

namespace weft {
namespace {

void add_trimming(RandomDraft& draft) {
  draft.may_set(0.3, "switch.trim.threshold", {"5KiB", "20KiB", "none"});
  draft.may_set(0.15, "switch.trim.header_limit", {"5KiB", "none"});
  if (draft.may_set(0.25, "switch.trim.enabled", {false})) return;
  draft.may_set(0.3, "switch.trim.share", {0.1, 0.75, 1.0});
  draft.may_set(0.2, "switch.trim.size", {"128B", "256B"});
}

}  // namespace

void add_random_ultra_ethernet(RandomDraft& draft) {
  const std::string scheme =
      draft.set("hca.congestion", draft.one_of({"nscc", "nscc", "rccc", "nscc_rccc", "none"}));
  if (scheme == "nscc" || scheme == "nscc_rccc") draft.may_set(0.3, "hca.nscc.rules", {"htsim"});
  const std::string paths =
      draft.set("hca.paths", draft.one_of({"single", "oblivious", "bitmap", "reps"}));
  if (paths != "single") draft.may_set(0.2, "hca.path_count", {2, 16});
  draft.may_set(0.2, "hca.ack_every", {1, 100});
  draft.may_set(0.3, "hca.first_sequence", {4'294'967'280LL});
  draft.may_set(0.2, "hca.uet.infer_losses", {true, false});
  draft.set("hca.retries", 1000);
  if (draft.has_switches && !draft.has_pfc) add_trimming(draft);
  // Ultra Ethernet's control packets are lossy even under PFC, and an ordered connection uses
  // go-back-N.
  draft.allow_lossy_priority();
  draft.allow({DropCause::kOutOfOrder});
  draft.keeps_order = false;
}

}  // namespace weft
