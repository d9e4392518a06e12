#include "sram.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/fabric/detail/buffer_review.hpp>

namespace weft {
namespace {

const TableCondition kSramNeedsSwitches("cost.sram", {"fabric.topology", {"direct"}, true});

const ChoiceParameter kProcessNode =
    declare("cost.sram.node", "n5", "TSMC's process, which gives the default of `mm2_per_mib`.")
        .one_of({"n7", "n5", "n3e", "n3b"});

const RealParameter kAreaPerMib =
    declare("cost.sram.mm2_per_mib", "0.25",
            "The area of 1 MiB of the densest SRAM, of which about 30% is periphery. From "
            "WikiChip's reports of ISSCC 2017 and IEDM 2019 and 2022.")
        .default_when("cost.sram.node", "n7", "0.32")
        .default_when("cost.sram.node", "n3b", "0.24")
        .between("0", "1000");

const RealParameter kAreaOverhead =
    declare("cost.sram.overhead", "2",
            "The area of a wide, banked buffer with two ports and ECC, as a multiple of "
            "`mm2_per_mib`. Assumed, from an unconfirmed range of 1.5 to 3.")
        .between("1", "100");

Declaration access_key(const std::string& verb) {
  return declare("cost.sram." + verb + "_pj_per_byte", "1.75",
                 "The energy to " + verb +
                     " a byte. Jouppi et al. (ISCA 2021, Table 2) model 14 pJ for 64 bits of a 1 "
                     "MB bank at 7 nm. None was found for a later node.")
      .between("0", "1000000");
}

const RealParameter kWriteEnergy = access_key("write");
const RealParameter kReadEnergy = access_key("read");

const SizeParameter kStatedMemory =
    declare("cost.sram.memory", "auto",
            "The packet memory of a switch whose buffer Weft does not model. With `auto`, the flow "
            "level uses the preset's memory, and a model of your own or RTL is left out.")
        .between("1B", "1TiB")
        .or_word("auto");

const Metric kBufferArea("area.buffer_mm2",
                         "The SRAM area of the largest packet memory of any switch.");
const Metric kBufferBytes("area.buffer_bytes",
                          "The size of the largest packet memory of any switch.");
const Metric kBufferEnergy(
    "energy.buffer_joules",
    "The energy that the packet memories of all switches used for writes and reads in the run.");
const Metric kBufferPower("power.buffer_watts",
                          "The mean power of those writes and reads in the busiest switch. "
                          "`power.watts` already includes it.");

/// True if two switches are certain to have memories of the same size.
bool have_equal_memories(const FabricPlan& plan, NodeId one, NodeId other) {
  const auto traits_of = [&](const Topology::Link& link) {
    return std::tuple(link.cable.rate, link.cable.delay_ps, link.cable.layer,
                      link.cable.max_element_ps, plan.kind_of[link.peer],
                      plan.topology.is_host(link.peer));
  };
  const std::vector<Topology::Link>& ports = plan.topology.node(one).ports;
  const std::vector<Topology::Link>& others = plan.topology.node(other).ports;
  return plan.kind_of[one] == plan.kind_of[other] &&
         std::equal(ports.begin(), ports.end(), others.begin(), others.end(),
                    [&](const auto& a, const auto& b) { return traits_of(a) == traits_of(b); });
}

/// The number of ports that need memory. This is the number bought, or the number of cables if
/// ports are split among more cables.
std::int64_t ports_with_memory(const Equipment& equipment, NodeId node) {
  const auto count_in = [](const PortsByRate& ports) {
    std::int64_t sum = 0;
    for (const auto& [rate, count] : ports) sum += count;
    return sum;
  };
  return std::max(count_in(equipment.bought_ports(node)), count_in(equipment.cabled_ports(node)));
}

/// The packet memory of a switch with this many ports. The buffer's partition covers only the ports
/// that have links, so the part that depends on links is scaled up to `ports`.
Bytes memory_of(const FabricPlan& plan, NodeId node, std::int64_t ports) {
  const SwitchConfig& config = plan.switch_config(node);
  const BufferPartition bare(config.buffer, config.pipeline, plan.link, {});
  const Cells of_links = buffer_partition_of(plan, node).total - bare.total;
  const std::int64_t links = std::max<std::int64_t>(plan.topology.port_count(node), 1);
  return bytes_in(bare.total + scale(of_links, ports, links), bare.cell_bytes);
}

/// True if the scenario or an override gives a key that could size a memory, but that has no effect
/// at this level of detail.
bool has_idle_buffer_keys(const Settings& settings) {
  for (const Finding& idle : settings.check_effects()) {
    for (const char* table : {"switch.buffer.", "switch.class.", "switch.sonic.", ".credits."}) {
      if (idle.where.find(table) != std::string::npos) return true;
    }
  }
  return false;
}

/// Returns nothing if the fabric has switches but the memory of none is known.
std::optional<Bytes> largest_memory(const Appraisal& appraisal, const Equipment& equipment,
                                    Coefficients& coefficients) {
  const FabricPlan& plan = appraisal.plan;
  if (plan.topology.switch_count() == 0) return Bytes{0};
  std::optional<Bytes> largest;
  NodeId last_sized = 0;
  std::optional<std::int64_t> last_ports;
  std::optional<NodeId> unmodelled;
  const bool is_stated = appraisal.settings.find(kStatedMemory).has_value();
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    if (!equipment.is_built(node)) continue;
    const std::int64_t ports = ports_with_memory(equipment, node);
    if (!plan.model_of(node).has_ledger() || (is_stated && !plan.has_packets)) {
      unmodelled = unmodelled.value_or(node);
    } else if (ports != last_ports || !have_equal_memories(plan, last_sized, node)) {
      largest = std::max(largest.value_or(0), memory_of(plan, node, ports));
      last_sized = node;
      last_ports = ports;
    }
  }
  if (unmodelled && is_stated)
    return std::max(largest.value_or(0), coefficients.get(kStatedMemory));
  if (unmodelled) {
    appraisal.findings.push_back(
        {"area", plan.topology.node(*unmodelled).name,
         "the memory of its model is not known, and is left out; cost.sram.memory gives it"});
  } else if (!plan.has_packets && has_idle_buffer_keys(appraisal.settings)) {
    appraisal.findings.push_back(
        {"area", "cost.sram.memory",
         fmt::format("at this level the area is that of the preset's memory, {}, whatever the "
                     "buffer keys say; cost.sram.memory gives another",
                     format_size(*largest))});
  }
  return largest;
}

double area_mm2_of(Bytes memory_bytes, Coefficients& coefficients, Basis& basis) {
  if (memory_bytes == 0) return 0;
  if (!coefficients.settings().is_changed(kAreaPerMib.declaration().key))
    coefficients.mark_used(kProcessNode.declaration().key);
  return ratio(memory_bytes, Bytes{1} << 20) * coefficients.get(kAreaPerMib, basis) *
         coefficients.get(kAreaOverhead, basis);
}

/// A switch writes each byte that it receives, and reads each byte that it sends.
void add_sram_energy(const NetworkSnapshot& snapshot, double write_joules, double read_joules,
                     Metrics& metrics) {
  double all_joules = 0;
  double max_joules = 0;
  for (NodeId node = snapshot.plan.topology.host_count(); node < snapshot.devices.size(); ++node) {
    double joules = 0;
    for (const PortSnapshot& port : snapshot.devices[node].ports) {
      joules += write_joules * static_cast<double>(port.counters.bytes_received) +
                read_joules * static_cast<double>(port.counters.bytes_sent);
    }
    all_joules += joules;
    max_joules = std::max(max_joules, joules);
  }
  metrics.set(kBufferEnergy, all_joules);
  if (snapshot.now > 0) metrics.set(kBufferPower, max_joules / ratio(snapshot.now, kSecond));
}

}  // namespace

Basis appraise_sram(const Appraisal& appraisal, const Equipment& equipment,
                    Coefficients& coefficients) {
  constexpr double kPicojoule = 1e-12;
  Basis basis;
  if (const std::optional<Bytes> bytes = largest_memory(appraisal, equipment, coefficients)) {
    appraisal.metrics.set(kBufferBytes, count_of(*bytes));
    appraisal.metrics.set(kBufferArea, area_mm2_of(*bytes, coefficients, basis));
  }
  Basis of_energy;
  const double write_joules = kPicojoule * coefficients.get(kWriteEnergy, of_energy);
  const double read_joules = kPicojoule * coefficients.get(kReadEnergy, of_energy);
  if (appraisal.snapshot != nullptr) {
    add_sram_energy(*appraisal.snapshot, write_joules, read_joules, appraisal.metrics);
    if (appraisal.plan.topology.switch_count() > 0) basis |= of_energy;
  }

  const auto warn = [&](const std::string& prefix, const std::string& reason) {
    coefficients.warn_of_unused(prefix, reason, appraisal.findings);
  };
  if (appraisal.plan.topology.switch_count() == 0) warn("cost.sram.", "there is no switch");
  warn(kStatedMemory.declaration().key, "every switch has the memory of switch.buffer.size");
  if (appraisal.metrics.find(kBufferArea.name()))
    warn(kProcessNode.declaration().key, "cost.sram.mm2_per_mib is given");
  warn("cost.sram.", "no switch's memory is known");
  return basis;
}

}  // namespace weft
