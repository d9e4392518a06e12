#include "random_draft.hpp"

namespace weft {
namespace {

void add_pipelines(RandomDraft& draft) {
  draft.set("switch.pipeline.ports", draft.between(1, 4));
  if (!draft.mentions("packets_per_cycle"))
    draft.may_set(0.7, "switch.pipeline.packets_per_cycle", {0.01, 0.05, 1.0});
  draft.may_set(0.6, "switch.pipeline.fifo", {"1B", "5KiB"});
  draft.may_set(0.2, "switch.pipeline.egress_packets_per_cycle", {0.02});
  draft.may_set(0.5, "switch.buffer.slices", {2, 3});
}

/// Limits the memory's bandwidth, but only with cells of 64 B or more, so that the traffic still
/// ends soon.
void add_bandwidth(RandomDraft& draft) {
  if (draft.mentions("\"ideal\"")) return;
  draft.may_set(0.3, "switch.buffer.write_cells_per_cycle", {0.3, 2.5});
  if (!draft.mentions("\"input_"))
    draft.may_set(0.3, "switch.buffer.read_cells_per_cycle", {0.3, 2.5});
}

void add_classes(RandomDraft& draft) {
  draft.may_set(0.3, "switch.class.3.max_rate", {"20Gbps", "300Gbps"});
  draft.may_set(0.2, "switch.class.3.min_rate", {"5Gbps"});
  draft.may_set(0.2, "switch.class.4.level", {1, 8});
  draft.may_set(0.3, "switch.class.3.queue_reserved", {"1KiB"});
  if (draft.has_pfc || !draft.chance(0.4)) return;
  draft.write("switch.class.early",
              R"({ ports = [0, 1], wred_kmin = "4KiB", wred_kmax = "60KiB", wred_pmax = 0.1 })");
  draft.allow({DropCause::kWred});
}

void add_policy(RandomDraft& draft) {
  const bool can_evict = !draft.mentions("\"input_");
  const bool can_push_out = can_evict && !draft.has_pfc;
  const std::string policy =
      draft.one_of({"dynamic", "abm", "reverie", can_evict ? "occamy" : "abm",
                    can_push_out ? "push_out" : "reverie", can_push_out ? "push_out" : "dynamic"});
  if (policy == "push_out") draft.forget({"switch.buffer.alpha", "switch.buffer.egress_alpha"});
  draft.set("switch.buffer.policy", policy);
  if (!draft.has_pfc) draft.allow({DropCause::kEvicted});
}

}  // namespace

void add_random_chip(RandomDraft& draft) {
  if (draft.is_infiniband || !draft.has_switches || !draft.chance(draft.has_pfc ? 0.3 : 0.7))
    return;
  // A lossy fabric's memory is too small to divide.
  if (draft.has_pfc && draft.chance(0.7)) add_pipelines(draft);
  if (!draft.has_pfc && draft.chance(0.4)) {
    draft.set("switch.pipeline.fifo", "5KiB");
    if (!draft.mentions("packets_per_cycle")) draft.set("switch.pipeline.packets_per_cycle", 0.02);
  }
  add_bandwidth(draft);
  add_classes(draft);
  if (draft.chance(0.7)) add_policy(draft);
  if (draft.has_pfc) {
    if (draft.chance(0.3))
      draft.write("switch.pool.lossless", R"({ size = "6MiB", priorities = [3, 4, 5] })");
  } else if (!draft.mentions("tomahawk") && !draft.mentions("queue_reserved") &&
             draft.chance(0.5)) {
    draft.set("switch.buffer.descriptors", draft.between(8, 30));
    draft.allow({DropCause::kDescriptors});
  }
}

}  // namespace weft
