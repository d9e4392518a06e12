#include <initializer_list>
#include <vector>

#include <fmt/format.h>

#include <weft/base/random.hpp>
#include <weft/studies/random_scenario.hpp>

namespace weft {
namespace {

/// Each draw is a statement of its own, since compilers evaluate arguments in different orders.
class Generator {
 public:
  explicit Generator(std::uint64_t seed)
      : random_(seed, "scenario"), is_infiniband_(random_.chance(0.4)) {
    set("seed", seed);
    set("stop", "100s");
    set("link.check", true);
    set("fabric.protocol", is_infiniband_ ? "infiniband" : "roce");
  }

  std::string text() {
    add_topology();
    add_links();
    add_switches();
    is_infiniband_ ? add_credits() : add_pool();
    add_adapters();
    if (chance(0.35)) add_fault();
    for (int source = between(1, 3); source > 0; --source)
      add_flows(fmt::format("traffic.flows{}.", source));
    if (chance(0.35)) add_collective();
    add_scoreboard();
    return text_;
  }

 private:
  bool chance(double probability) { return random_.chance(probability); }
  int between(int least, int most) {
    return least + static_cast<int>(random_.below(most - least + 1));
  }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random_.below(values.size())];
  }

  template <class Value>
  Value set(const std::string& key, Value value) {
    text_ += fmt::format(fmt::runtime(std::is_arithmetic_v<Value> ? "{} = {}\n" : "{} = \"{}\"\n"),
                         key, value);
    return value;
  }

  template <class Value>
  void may_set(double probability, const std::string& key, std::initializer_list<Value> values) {
    if (chance(probability)) set(key, one_of(values));
  }

  void set_microseconds(const std::string& key, int least, int most) {
    set(key, fmt::format("{}us", between(least, most)));
  }

  void add_topology() {
    topology_ =
        set("fabric.topology",
            one_of({"single_switch", "leaf_spine", "leaf_spine", "fat_tree", "rail", "dragonfly"}));
    if (topology_ == "single_switch") {
      hosts_ = set("fabric.hosts", between(3, 12));
    } else if (topology_ == "leaf_spine") {
      hosts_ = set("fabric.leaves", between(2, 4));
      hosts_ *= set("fabric.hosts_per_leaf", between(2, 4));
      uplinks_ = set("fabric.spines", between(2, 3));
    } else if (topology_ == "fat_tree") {
      hosts_ = set("fabric.radix", 4) * set("fabric.pods", between(2, 4));
      uplinks_ = 2;
    } else if (topology_ == "rail") {
      hosts_ = set("fabric.servers", between(2, 4));
      hosts_ *= set("fabric.gpus_per_server", between(2, 4));
      uplinks_ = set("fabric.spines", 2);
    } else {
      hosts_ = set("fabric.switches_per_group", 2) * 2 * 3;
      set("fabric.global_links", 1);
      if (!is_infiniband_) text_ += "switch.pfc.priorities = [3, 4, 5]\n";
    }
  }

  void add_links() {
    set("link.rate", one_of({"25Gbps", "100Gbps", "400Gbps", "800Gbps"}));
    set("link.length", one_of({"1m", "5m", "40m", "300m"}));
    mtu_bytes_ = set("link.mtu", one_of({256, 1024, 4096, 4096}));
    if (topology_ != "single_switch") may_set(0.2, "fabric.uplink_rate", {"100Gbps", "800Gbps"});
    if (chance(0.15)) {
      set("link.loss", one_of({0.0005, 0.01}));
      may_lose_ = true;
    }
  }

  void add_switches() {
    may_set(0.3, "switch.preset", {"ideal"});
    may_set(0.3, "switch.architecture", {"shared_buffer", "input_voq", "input_fifo"});
    may_set(0.2, "switch.forwarding", {"store_and_forward", "cut_through"});
    may_set(0.2, "switch.clock", {"700MHz", "1.3GHz"});
    if (topology_ == "single_switch" || !chance(0.45)) return;
    set("switch.routing.policy",
        one_of({"adaptive", "spray", "flowlet", topology_ == "dragonfly" ? "ugal" : "adaptive"}));
    keeps_order_ = false;
    if (!chance(0.15)) return;
    set("hca.recovery", "go_back_n");
    may_lose_ = true;
  }

  void add_credits() {
    may_set(0.5, "switch.credits.lane_buffer", {"5KiB", "16KiB", "64KiB"});
    if (!chance(0.15)) return;
    set_microseconds("switch.credits.lifetime", 5, 30);
    may_lose_ = true;
  }

  void add_pool() {
    const int hazard = between(0, 15);
    has_pfc_ = hazard > 3 || topology_ == "dragonfly";
    may_lose_ = may_lose_ || hazard < 7;
    may_set(0.6, "switch.buffer.ingress_limit", {"24KiB", "64KiB"});
    may_set(0.3, "switch.buffer.cell", {"96B", "192B", "420B"});
    if (has_pfc_) set("switch.pfc.xon_offset", "4KiB");
    if (!has_pfc_) {
      set("switch.pfc.enabled", false);
      set("switch.buffer.size", one_of({"96KiB", "256KiB", "1MiB"}));
      set("switch.buffer.alpha", one_of({0.125, 1.0, 1000.0}));
      set("switch.buffer.egress_alpha", one_of({"0.25", "none"}));
    } else if (hazard == 4) {
      set("switch.pfc.headroom", one_of({"4KiB", "12KiB"}));
    } else if (hazard < 7) {
      set_microseconds("switch.pfc.watchdog", 10, 40);
    }
  }

  void add_adapters() {
    const std::string scheme =
        set("hca.congestion",
            is_infiniband_ ? one_of({"none", "infiniband"}) : one_of({"none", "dcqcn", "timely"}));
    if (scheme == "dcqcn") {
      set("switch.ecn.kmin", "8KiB");
      set("switch.ecn.kmax", one_of({"32KiB", "200KB"}));
    }
    may_set(0.35, "hca.preset", {"connectx5", "connectx7"});
    may_set(0.3, "hca.receive_buffer", {"16KiB", "64KiB"});
    may_set(0.2, "hca.ack_every", {2, 16});
    may_set(0.2, "hca.first_sequence", {16'777'200});
    set("hca.retries", 1000);
  }

  void add_fault() {
    const std::string kind =
        set("fault.f.kind", one_of({"link_down", "link_down", "link_degrade", "slow_host",
                                    has_pfc_ ? "pause_storm" : "slow_host"}));
    if (kind.front() == 'l' && uplinks_ > 0 && chance(0.7)) {
      text_ += "fault.f.link = [\"leaf0\", \"spine0\"]\n";
    } else {
      set("fault.f.host", between(0, 1));
    }
    set_microseconds("fault.f.start", 0, 10);
    set_microseconds("fault.f.duration", 1, 200);
    if (kind != "link_down") return;
    set_microseconds("fault.f.reroute_delay", 0, 20);
    may_lose_ = true;
    if (!chance(0.3)) return;
    // With its other uplinks down too, the leaf is cut off for a while.
    for (int spine = 1; spine < uplinks_; ++spine) {
      text_ += fmt::format(R"(fault.g{0} = {{ kind = "link_down", link = ["leaf0", "spine{0}"], )"
                           "duration = \"50us\", reroute_delay = \"1us\" }}\n",
                           spine);
    }
  }

  void add_flows(const std::string& table) {
    const std::string pattern =
        set(table + "pattern", one_of({"incast", "incast", "permutation", "shift", "bandwidth"}));
    const std::string transport =
        set(table + "transport", one_of({"rc", "rc", "rc", "rc", "uc", "ud"}));
    if (transport != "ud")
      set(table + "op", one_of({"write", "write", "send", transport == "rc" ? "read" : "send"}));
    const int most_bytes = transport == "ud" ? mtu_bytes_ : mtu_bytes_ * one_of({1, 8, 60});
    set(table + "size", between(1, most_bytes));
    if (pattern == "bandwidth") set(table + "iterations", between(1, 20));
    set_microseconds(table + "start", 0, 5);
    may_set(0.3, table + "verify", {true});
  }

  void add_collective() {
    set("traffic.job.pattern", "all_reduce");
    const std::string algorithm =
        set("traffic.job.algorithm",
            one_of({"sharp", "sharp", "sharp", "ring", "tree", "halving_doubling"}));
    set("traffic.job.ranks", between(2, hosts_));
    set("traffic.job.size", between(1, 30 * mtu_bytes_));
    set("traffic.job.type", one_of({"int8", "uint64", "bfloat16", "float32"}));
    set("traffic.job.verify", true);
    if (algorithm != "sharp") return;
    set("switch.reduction.memory", mtu_bytes_ * one_of({1, 4, 64}));
    may_set(0.2, "switch.reduction.trees", {0, 1});
  }

  void add_scoreboard() {
    if (may_lose_) set("hca.ack_timeout", "2ms");
    text_ += "\n[expect]\nstatus = \"completed\"\n\"slowdown.min\" = { min = 1 }\n";
    if (!may_lose_) text_ += "\"drops.total\" = 0\n";
    if (!may_lose_ && keeps_order_)
      text_ += "\"reorder.packets\" = 0\n\"retransmits.packets\" = 0\n";
  }

  Random random_;
  bool is_infiniband_;
  bool has_pfc_ = false;
  bool may_lose_ = false;
  bool keeps_order_ = true;
  std::string topology_;
  int hosts_ = 0;
  int uplinks_ = 0;  ///< of leaf0
  int mtu_bytes_ = 0;
  std::string text_;
};

}  // namespace

std::string random_scenario(std::uint64_t seed) {
  return fmt::format("# Made by `weft random --seed {} --count 1`.\n", seed) +
         Generator(seed).text();
}

}  // namespace weft
