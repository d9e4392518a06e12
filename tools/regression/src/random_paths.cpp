#include "random_draft.hpp"

namespace weft {

void add_random_paths(RandomDraft& draft) {
  draft.has_planes = draft.may_set(0.12, "fabric.planes", {2, 2, 3});
  if (draft.has_planes && draft.chance(0.6)) {
    const std::string spread = draft.set("hca.spread", draft.one_of({"packet", "queue_pair"}));
    draft.keeps_order = draft.keeps_order && spread != "packet";
  }
  if (draft.is_ultra_ethernet || !draft.may_set(0.08, "hca.paths", {"oblivious", "bitmap", "reps"}))
    return;
  draft.keeps_order = false;
}

}  // namespace weft
