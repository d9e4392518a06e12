#include "random_draft.hpp"

namespace weft {
namespace {

class FabricChooser {
 public:
  explicit FabricChooser(RandomDraft& draft) : draft_(draft) {}

  void choose() {
    draft_.is_infiniband = draft_.chance(0.4);
    draft_.has_pfc = !draft_.is_infiniband;
    draft_.needs_incast = draft_.chance(0.2);
    draft_.from_third_stream([&] { add_protocol(); });
    draft_.from_second_stream([&] {
      if (draft_.hosts == 0 && draft_.chance(0.08)) add_damaged_tree(draft_);
    });
    if (draft_.hosts == 0) add_topology();
    add_links();
    if (draft_.has_switches) {
      add_switches();
      draft_.is_infiniband ? add_credits() : add_pool();
    }
    draft_.from_second_stream([&] {
      if (draft_.chance(0.25)) add_other_designs();
    });
    draft_.from_third_stream([&] { add_random_paths(draft_); });
    draft_.is_ultra_ethernet ? add_random_ultra_ethernet(draft_) : add_transport();
    add_host_side();
    if (draft_.chance(0.2)) add_overrides();
    if (draft_.chance(0.35)) add_fault("fault.first.", true);
    if (draft_.chance(0.1)) add_fault("fault.second.", false);
    draft_.from_second_stream([&] {
      if (draft_.chance(0.05)) add_flapping_errors();
    });
  }

 private:
  int count(const std::string& key, int min, int max) {
    return draft_.set("fabric." + key, draft_.between(min, max));
  }

  void add_protocol() {
    draft_.is_ultra_ethernet = !draft_.is_infiniband && draft_.chance(0.3);
    draft_.set("fabric.protocol", draft_.is_infiniband       ? "infiniband"
                                  : draft_.is_ultra_ethernet ? "ultra_ethernet"
                                                             : "roce");
    if (draft_.is_ultra_ethernet)
      draft_.has_pfc = draft_.may_set(0.2, "switch.pfc.enabled", {true});
  }

  void add_topology() {
    const std::string topology = draft_.set(
        "fabric.topology", draft_.one_of({"direct", "single_switch", "single_switch", "leaf_spine",
                                          "leaf_spine", "leaf_spine", "fat_tree", "fat_tree",
                                          "rail", "rail", "dragonfly", "dragonfly_plus"}));
    int& hosts = draft_.hosts;
    if (topology == "direct") {
      hosts = 2;
      draft_.has_switches = false;
    } else if (topology == "single_switch") {
      hosts = count("hosts", 2, 12);
    } else if (topology == "leaf_spine") {
      hosts = count("leaves", 2, 4);
      hosts *= count("hosts_per_leaf", 1, 4);
      uplinks_ = count("spines", 1, 3);
    } else if (topology == "fat_tree") {
      hosts = draft_.set("fabric.radix", 4);
      hosts *= count("pods", 2, 4);
      uplinks_ = 2;
    } else if (topology == "rail") {
      hosts = count("servers", 2, 4);
      hosts *= count("gpus_per_server", 2, 4);
      uplinks_ = count("spines", 1, 2);
      draft_.may_set(0.3, "fabric.servers_per_leaf", {1, 2});
      draft_.from_second_stream([&] { draft_.may_set(0.3, "fabric.tiers", {3}); });
    } else {
      add_groups(topology == "dragonfly_plus");
    }
    if (uplinks_ == 0) return;
    draft_.has_alternative_route = uplinks_ > 1;
    draft_.inner_link = R"(["leaf0", "spine0"])";
    draft_.may_set(0.15, "fabric.parallel_links", {2});
  }

  /// Chooses a dragonfly. Each switch or spine has one global link, so the number of groups is one
  /// more than the number of those in a group.
  void add_groups(bool has_spines) {
    draft_.is_dragonfly = draft_.has_lane_steps = true;
    draft_.set("fabric.global_links", 1);
    const int holders = count(has_spines ? "spines" : "switches_per_group", 2, 3);
    draft_.hosts = (holders + 1) * (has_spines ? draft_.set("fabric.leaves", 2) : holders);
    draft_.hosts *= count(has_spines ? "hosts_per_leaf" : "hosts_per_switch", 1, 4 - holders);
    draft_.may_set(0.3, "fabric.global_length", {"200m"});
    draft_.inner_link = has_spines ? R"(["leaf0", "spine0"])" : R"(["switch0", "switch1"])";
  }

  void add_links() {
    draft_.rate_gbps = draft_.one_of({25, 100, 400, 800});
    draft_.set("link.rate", fmt::format("{}Gbps", draft_.rate_gbps));
    draft_.set("link.length", draft_.one_of({"0m", "1m", "5m", "40m", "300m"}));
    draft_.mtu_bytes = draft_.set("link.mtu", draft_.one_of({256, 1000, 4096, 4096}));
    draft_.may_set(0.15, "link.phy_latency", {"7ns", "120ns"});
    if (!draft_.inner_link.empty())
      draft_.may_set(0.2, "fabric.uplink_rate", {"100Gbps", "800Gbps"});
    if (!draft_.may_set(0.15, "link.loss", {0.0005, 0.01})) return;
    draft_.allow({DropCause::kLinkLoss});
    allow_lost_pauses();
  }

  void allow_lost_pauses() {
    if (draft_.has_pfc)
      draft_.allow({DropCause::kHeadroomFull, DropCause::kReceiveBufferFull, DropCause::kLookup});
  }

  void add_switches() {
    draft_.may_set(0.4, "switch.preset",
                   {"ideal", "ideal", draft_.is_infiniband ? "quantum2" : "spectrum4",
                    draft_.is_infiniband ? "generic" : "tomahawk5"});
    draft_.from_second_stream([&] {
      if (draft_.mentions("switch.preset")) return;
      if (draft_.is_infiniband) {
        draft_.may_set(0.1, "switch.preset", {"quantum_x800"});
      } else {
        draft_.may_set(0.15, "switch.preset", {"tomahawk3", "tomahawk6"});
      }
    });
    if (draft_.chance(0.4)) {
      const std::string architecture = draft_.set(
          "switch.architecture", draft_.one_of({"shared_buffer", "input_voq", "input_fifo"}));
      if (architecture != "shared_buffer") {
        draft_.may_set(0.4, "switch.crossbar.speedup", {0.7, 1.0, 4.0});
        draft_.may_set(0.3, "switch.crossbar.iterations", {1});
        draft_.may_set(0.3, "switch.crossbar.output_buffer", {"1B", "5KiB"});
      }
    }
    draft_.may_set(0.2, "switch.forwarding", {"store_and_forward", "cut_through"});
    draft_.may_set(0.2, "switch.clock", {"700MHz", "1.3GHz"});
    draft_.may_set(0.1, "switch.pipeline.width", {"32B", "100B"});
    draft_.may_set(0.1, "switch.pipeline.packets_per_cycle", {0.1, 1.0});
    if (draft_.inner_link.empty() || !draft_.chance(0.65)) return;
    const std::string policy = draft_.set(
        "switch.routing.policy", draft_.one_of({"static", "ecmp", "adaptive", "spray", "flowlet",
                                                draft_.is_dragonfly ? "ugal" : "adaptive",
                                                draft_.is_dragonfly ? "ugal" : "spray"}));
    if (policy == "flowlet") draft_.may_set(0.5, "switch.routing.flowlet_gap", {"50ns", "1us"});
    if (policy == "ugal") draft_.may_set(0.5, "switch.routing.detour_bias", {-1, 0});
    draft_.keeps_order = policy == "static" || policy == "ecmp";
  }

  void add_credits() {
    draft_.may_set(0.5, "switch.credits.lane_buffer", {"5KiB", "16KiB", "64KiB"});
    draft_.may_set(0.15, "switch.credits.block", {"32B", "256B"});
    if (!draft_.chance(0.2)) return;
    draft_.set_microseconds("switch.credits.lifetime", 5, 20);
    draft_.allow({DropCause::kLifetime});
    block_incast("slow_host");
  }

  void add_pool() {
    draft_.may_set(0.3, "switch.buffer.cell", {"96B", "192B", "420B"});
    if (draft_.is_ultra_ethernet) {
      if (!draft_.has_pfc) return draft_.chance(0.4) ? add_lossy_pool() : void();
    } else if (!draft_.is_dragonfly && draft_.chance(0.25)) {
      return add_lossy_pool();
    }
    draft_.may_set(0.6, "switch.buffer.ingress_limit", {"24KiB", "64KiB"});
    if (!draft_.is_dragonfly) draft_.write("switch.pfc.priorities", "[3, 4]");
    draft_.set("switch.pfc.xon_offset", "4KiB");
    draft_.may_set(0.2, "switch.pfc.quanta", {2000});
    draft_.may_set(0.2, "hca.pfc.response_delay", {"900ns"});
    if (draft_.may_set(0.2, "switch.pfc.headroom", {"1KiB", "12KiB"})) {
      draft_.allow({DropCause::kHeadroomFull});
      draft_.needs_incast = true;
    }
    if (!draft_.chance(0.2)) return;
    draft_.set_microseconds("switch.pfc.watchdog", 5, 30);
    draft_.from_second_stream([&] { draft_.may_set(0.5, "switch.pfc.watchdog_ingress", {true}); });
    draft_.allow({DropCause::kWatchdog});
    block_incast("pause_storm");
  }

  /// Often adds a fault that blocks a queue, since a packet lifetime or a watchdog acts only on a
  /// blocked queue.
  void block_incast(const char* kind) {
    draft_.needs_incast = true;
    if (!draft_.chance(0.5)) return;
    draft_.set("fault.blocked.kind", kind);
    draft_.set("fault.blocked.host", 0);
    draft_.set_microseconds("fault.blocked.duration", 20, 100);
  }

  void add_lossy_pool() {
    draft_.has_pfc = draft_.set("switch.pfc.enabled", false);
    draft_.set("switch.buffer.size", draft_.one_of({"64KiB", "256KiB"}));
    // a preset's slices would each be too small for a packet
    draft_.set("switch.buffer.slices", 1);
    draft_.set("switch.buffer.alpha", draft_.one_of({"0.125", "1", "none", "none"}));
    draft_.set("switch.buffer.egress_alpha", draft_.one_of({"0.25", "none"}));
    draft_.needs_incast = true;
    draft_.allow_lossy_priority();
  }

  void add_transport() {
    std::string scheme = draft_.is_infiniband ? draft_.one_of({"none", "infiniband"})
                                              : draft_.one_of({"none", "dcqcn", "timely"});
    draft_.from_third_stream([&] {
      if (!draft_.is_infiniband && draft_.chance(0.15)) scheme = "hpcc";
    });
    draft_.set("hca.congestion", scheme);
    if (scheme == "dcqcn" && draft_.has_switches) {
      draft_.may_drop_cnps = true;  // CNPs use a lossy priority
      draft_.set("switch.ecn.kmin", "8KiB");
      draft_.set("switch.ecn.kmax", draft_.one_of({"32KiB", "200KB"}));
    }
    draft_.from_second_stream([&] {
      draft_.may_set(0.1, "hca.jitter", {"3ns", "40ns"});
      if (scheme == "dcqcn" && draft_.has_switches)
        draft_.may_set(0.3, "hca.dcqcn.preset", {"hpcc", "connectx"});
    });
    draft_.may_set(0.2, "hca.ack_every", {2, 16});
    draft_.may_set(0.2, "hca.first_sequence", {16'777'200});
    draft_.set("hca.retries", 1000);
    uses_go_back_n_ = draft_.keeps_order;
    if (draft_.chance(0.2)) {
      uses_go_back_n_ = !uses_go_back_n_;
      draft_.set("hca.recovery", uses_go_back_n_ ? "go_back_n" : "selective");
    }
    if (uses_go_back_n_ && !draft_.keeps_order) draft_.allow({DropCause::kOutOfOrder});
  }

  void add_host_side() {
    draft_.may_set(0.35, "hca.preset", {"connectx5", "connectx6", "connectx7"});
    draft_.may_set(0.35, "hca.receive_buffer", {"8KiB", "16KiB", "64KiB"});
    draft_.may_set(0.15, "hca.memory", {"host", "gpu_direct", "gpu_staged"});
    draft_.may_set(0.1, "hca.pcie.tags", {2, 32});
    draft_.may_set(0.1, "hca.cache.queue_pairs", {1, 4});
    draft_.may_set(0.1, "hca.doorbell.batch", {4});
    draft_.may_set(0.1, "hca.outstanding_reads", {1, 3});
    draft_.may_refuse_sends = draft_.may_set(0.15, "hca.receive_queue", {1, 1, 4});
  }

  /// Overrides of keys that other keys' defaults follow.
  void add_other_designs() {
    if (draft_.chance(0.6)) {
      draft_.set("override.adapters.match", draft_.one_of({"host0", "host[12]", "host*"}));
      draft_.set("override.adapters.hca.preset",
                 draft_.one_of({"ideal", "connectx5", "connectx7"}));
    }
    if (!draft_.has_switches) return;
    draft_.set("override.chips.match",
               uplinks_ > 0 ? draft_.one_of({"leaf*", "leaf0", "spine*"}) : "[ls]*0");
    draft_.may_set(0.5, "override.chips.switch.preset",
                   {"ideal", "generic", draft_.is_infiniband ? "quantum2" : "tomahawk5"});
    draft_.may_set(0.5, "override.chips.switch.architecture",
                   {"shared_buffer", "input_voq", "input_fifo"});
    if (uplinks_ > 0 &&
        draft_.may_set(0.4, "override.chips.switch.routing.policy", {"adaptive", "spray"}))
      draft_.keeps_order = false;
  }

  void add_overrides() {
    draft_.set("override.host.match", fmt::format("host{}", draft_.between(0, 1)));
    draft_.set("override.host.link.rate", draft_.one_of({"50Gbps", "1600Gbps"}));
    draft_.may_set(0.5, "override.host.hca.send_latency", {"333ns"});
    if (uplinks_ == 0) return;
    draft_.set("override.spines.match", draft_.one_of({"spine0", "spine*"}));
    draft_.set("override.spines.switch.forwarding",
               draft_.one_of({"store_and_forward", "cut_through"}));
    draft_.may_set(0.5, "override.spines.link.length", {"2m", "500m"});
  }

  /// Only one fault may take down a link between switches, since routes around several dead links
  /// can deadlock.
  void add_fault(const std::string& table, bool may_be_inner) {
    const std::string kind = draft_.set(
        table + "kind", draft_.one_of({"link_down", "link_down", "link_degrade", "slow_host",
                                       draft_.has_pfc ? "pause_storm" : "slow_host"}));
    const bool is_inner = (kind == "link_down" || kind == "link_degrade") && may_be_inner &&
                          !draft_.inner_link.empty() && draft_.chance(0.7);
    if (is_inner) {
      draft_.write(table + "link", draft_.inner_link);
    } else {
      draft_.set(table + "host", draft_.between(0, 1));
    }
    draft_.set_microseconds(table + "start", 0, 10);
    const bool lasts = is_inner && draft_.has_alternative_route && draft_.chance(0.2);
    if (!lasts) draft_.set_microseconds(table + "duration", 1, 200);
    if (kind == "slow_host") draft_.may_set(0.3, table + "rate", {"5Gbps"});
    if (kind != "link_down") return;
    draft_.set_microseconds(table + "reroute_delay", 0, 20);
    draft_.allow({DropCause::kLinkDown, DropCause::kLinkLoss, DropCause::kNoRoute});
    allow_lost_pauses();
    if (!is_inner && !draft_.has_planes) return;
    draft_.keeps_order = false;
    if (uses_go_back_n_) draft_.allow({DropCause::kOutOfOrder});
    if (is_inner && draft_.chance(0.3)) cut_leaf_off();
  }

  void add_flapping_errors() {
    draft_.set("fault.errors.kind", "link_errors");
    draft_.set("fault.errors.host", 0);
    draft_.set("fault.errors.bit_error_rate", draft_.one_of({1e-7, 1e-5}));
    draft_.set_microseconds("fault.errors.duration", 1, 5);
    draft_.set_microseconds("fault.errors.period", 6, 20);
    draft_.set("fault.errors.count", draft_.between(1, 5));
    draft_.allow({DropCause::kLinkLoss});
    allow_lost_pauses();
  }

  /// With its other uplinks down too, the first leaf has no route for a while.
  void cut_leaf_off() {
    for (int spine = 1; spine < uplinks_; ++spine) {
      draft_.write(fmt::format("fault.spine{}", spine),
                   fmt::format(R"({{ kind = "link_down", link = ["leaf0", "spine{}"], )"
                               R"(duration = "50us", reroute_delay = "1us" }})",
                               spine));
    }
  }

  RandomDraft& draft_;
  int uplinks_ = 0;  ///< of the first leaf; 0 unless the fabric is a tree
  bool uses_go_back_n_ = false;
};

}  // namespace

void add_random_fabric(RandomDraft& draft) { FabricChooser(draft).choose(); }

}  // namespace weft
