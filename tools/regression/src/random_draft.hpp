#pragma once

#include <cstdint>
#include <initializer_list>
#include <set>
#include <string>

#include <fmt/format.h>

#include <weft/base/random.hpp>
#include <weft/base/units.hpp>
#include <weft/link/port_counters.hpp>

namespace weft {

/// A random scenario under construction. It holds the text so far, and the facts about earlier
/// choices that later choices and the expectations need.
///
/// Give each random draw its own statement. Compilers evaluate arguments in different orders, so a
/// seed would otherwise give different scenarios.
class RandomDraft {
 public:
  explicit RandomDraft(std::uint64_t seed)
      : random_(seed, "scenario"), second_random_(seed, "aside"), third_random_(seed, "apart") {}

  bool chance(double probability) { return random_.chance(probability); }
  int between(int min, int max) { return min + static_cast<int>(random_.below(max - min + 1)); }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random_.below(values.size())];
  }

  /// Makes some choices from a second random stream, so that they do not change a seed's other
  /// choices.
  template <class Choose>
  void from_second_stream(Choose choose) {
    choose_from(second_random_, choose);
  }

  /// The same, from a third stream.
  template <class Choose>
  void from_third_stream(Choose choose) {
    choose_from(third_random_, choose);
  }

  /// The same, from a named stream that only these choices use.
  template <class Choose>
  void from_own_stream(std::uint64_t seed, const std::string& name, Choose choose) {
    Random stream(seed, name);
    choose_from(stream, choose);
  }

  /// Adds a key. `value` must be written as TOML.
  void write(const std::string& key, const std::string& value) {
    text_ += key + " = " + value + "\n";
  }

  /// Removes keys that have been set.
  void forget(std::initializer_list<std::string> keys) {
    for (const std::string& key : keys) {
      const std::size_t line = text_.find("\n" + key + " = ");
      if (line != std::string::npos) text_.erase(line, text_.find('\n', line + 1) - line);
    }
  }

  template <class Value>
  Value set(const std::string& key, Value value) {
    write(key, fmt::format(fmt::runtime(std::is_arithmetic_v<Value> ? "{}" : "\"{}\""), value));
    return value;
  }

  template <class Value>
  bool may_set(double probability, const std::string& key, std::initializer_list<Value> values) {
    if (!chance(probability)) return false;
    set(key, one_of(values));
    return true;
  }

  void set_microseconds(const std::string& key, int min, int max) {
    set(key, fmt::format("{}us", between(min, max)));
  }

  void allow(std::initializer_list<DropCause> causes) { allowed_drops.insert(causes); }
  void allow_lossy_priority() {
    allow({DropCause::kIngressThreshold, DropCause::kEgressThreshold, DropCause::kPoolFull,
           DropCause::kReceiveBufferFull, DropCause::kLookup});
  }

  void expect_flows(const std::string& table, int flows) {
    expected_at_end += fmt::format("\"{}flows.completed\" = {}\n", table, flows);
  }

  const std::string& text() const { return text_; }
  bool mentions(const std::string& words) const { return text_.find(words) != std::string::npos; }

  std::string topology_name;  ///< the name of the topology file, if there is one
  std::string topology_text;
  std::string routes_text;  ///< forwarding tables, for the file `topology_name` + ".lfts"
  bool is_infiniband = false;
  bool is_ultra_ethernet = false;
  bool has_packets = true;
  bool has_planes = false;
  bool has_switches = true;
  bool is_dragonfly = false;
  bool has_lane_steps = false;         ///< routes change lanes, so not every priority can be used
  std::string inner_link;              ///< a link between two switches, if there is any
  bool has_alternative_route = false;  ///< the routes do not need `inner_link`
  bool has_pfc = false;
  bool needs_incast = false;  ///< a heavy incast is needed to fill the buffers
  int hosts = 0;
  int mtu_bytes = 0;
  int rate_gbps = 0;

  std::set<DropCause> allowed_drops;
  bool keeps_order = true;
  bool may_drop_cnps = false;  ///< a dropped CNP causes no retransmission
  bool may_refuse_sends = false;
  bool is_cut_off = false;  ///< the traffic does not end before the stop time
  Bytes min_checked_bytes = 0;
  /// Lines of the `expect` table that hold once the traffic has ended.
  std::string expected_at_end;

 private:
  template <class Choose>
  void choose_from(Random& stream, Choose choose) {
    std::swap(random_, stream);
    choose();
    std::swap(random_, stream);
  }

  Random random_;
  Random second_random_;
  Random third_random_;
  std::string text_;
};

/// A fat tree that lacks some cables and may have a management switch, as a topology file.
void add_damaged_tree(RandomDraft& draft);

/// Sometimes chooses a mesh or a torus. The draft must have no fabric yet.
void add_random_grid(RandomDraft& draft);

/// The topology, if the draft has none, and the links, switches, adapters and faults.
void add_random_fabric(RandomDraft& draft);

/// Chooses planes, and for RDMA whether packets are sprayed. Call it before choosing the
/// transport's loss recovery.
void add_random_paths(RandomDraft& draft);

/// Ultra Ethernet's congestion control, paths and trimming.
void add_random_ultra_ethernet(RandomDraft& draft);

/// Chooses the pipelines, slices, pools, classes and buffer policy of Ethernet switches. Call it
/// after add_random_fabric.
void add_random_chip(RandomDraft& draft);

/// Chooses credits and link retry for an Ethernet fabric. Call it after the fabric's other
/// choices.
void add_random_link_layer(RandomDraft& draft);

/// The flows, the jobs and the stop time, for the fabric that the draft has.
void add_random_traffic(RandomDraft& draft);

/// Adds a multicast, or a collective that uses one. Call it after add_random_traffic.
void add_random_multicast(RandomDraft& draft);

/// Fetch-and-adds and compare-and-swaps, beside the other traffic.
void add_random_atomics(RandomDraft& draft);

/// Moves some finished InfiniBand drafts to Omni-Path.
void choose_random_omni_path(RandomDraft& draft);

/// Divides some InfiniBand fabrics into several subnets. Call it before adding traffic.
void add_random_subnets(RandomDraft& draft);

/// Adds P_Keys, with one flow that they allow and one that they bar. Call it after adding all other
/// traffic.
void add_random_pkeys(RandomDraft& draft);

/// Moves some finished drafts to the flow level, without the keys that need packets.
void choose_random_level(RandomDraft& draft);

}  // namespace weft
