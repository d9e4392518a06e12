// The [rtl.NAME] tables: which RTL goes where, and what came of it.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/harness/extension.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

std::vector<std::string> blocks_of_ports() { return {"credit_manager", "pfc"}; }

const ChoiceParameter kBlock =
    declare("rtl.*.block", "", "The block that runs as RTL, or `switch` for a whole switch.")
        .one_from(Transactors::names);
const TextParameter kDevice =
    declare("rtl.*.device", "", "The name of the switch or host that has it, such as `leaf0`.");
const IntegerParameter kPort =
    declare("rtl.*.port", "all", "The device's port; with `all`, each has an instance.")
        .between("0", "4095")
        .or_word("all")
        .when("rtl.*.block", blocks_of_ports());
const ChoiceParameter kMode =
    declare("rtl.*.mode", "shadow",
            "In `shadow` the model decides, and the RTL must agree. In `replace` the RTL decides.")
        .one_of({"shadow", "replace"})
        .default_when("rtl.*.block", "switch", "replace");
const TextParameter kDesign =
    declare("rtl.*.design", "auto",
            "Which of the program's RTL for the block. `auto` is your own if there is one, and "
            "else the shipped one.")
        .or_word("auto");
const IntegerParameter kWindow =
    declare("rtl.*.window", "256",
            "How many cycles before a mismatch its waveform shows. 0 keeps none, which halves the "
            "cost of the RTL.")
        .between("0", "1000000");

const Metric kCycles("rtl.cycles",
                     "Clock cycles of RTL, over all instances. A block's idle cycles are skipped.");
const Metric kMismatches("rtl.mismatches",
                         "Instances of RTL that differed from the model, broke their block's "
                         "rules or failed an assertion. Each stops at its first.");

const Design& choose_design(const std::string& block, const std::optional<std::string>& name) {
  if (Design::all().empty()) {
    throw ValueError("this program was built without Verilator, and so has no RTL",
                     "install verilator and zlib1g-dev, and build it again");
  }
  std::vector<std::string> all;
  std::vector<std::string> own;
  for (const auto& [design_name, design] : Design::all()) {
    if (design.block == block) all.push_back(design_name);
    if (design.block == block && !design.is_shipped) own.push_back(design_name);
  }
  if (all.empty()) throw ValueError("this program has no RTL for " + block, "see docs/rtl.md");
  if (name && std::count(all.begin(), all.end(), *name) == 0) {
    throw ValueError(fmt::format("this program has no design {} for {}", excerpt(*name), block),
                     "use " + list_alternatives(all) + ", or the program that was built with it");
  }
  if (!name && own.size() > 1) {
    throw ValueError("this program has several designs for " + block,
                     "set design to " + list_alternatives(all));
  }
  return Design::named(name.value_or(own.empty() ? all.front() : own.front()));
}

class Cosimulation final : public Extension {
 public:
  Cosimulation(const Settings& settings, const FabricPlan& plan)
      : settings_(settings), plan_(plan) {
    for (const std::string& name : settings.names_in("rtl")) read_table(name);
  }

  void amend(FabricPlan& plan) override {
    for (Unit& unit : units_) unit.transactor->amend(plan);
  }

  void attach(PacketNetwork& network) override {
    network.keep_strict_order();
    for (Unit& unit : units_) {
      NodeModule& device = network.node(unit.node);
      unit.rtl->start(network.scheduler());
      unit.transactor->attach(device);
      unit.rtl->end_setup();
    }
  }

  bool stops_run() const override {
    return std::any_of(units_.begin(), units_.end(), [](const Unit& unit) {
      return unit.rtl->replaces() && unit.rtl->has_failed();
    });
  }

  void report(Result& result) const override {
    std::int64_t cycles = 0;
    std::int64_t mismatches = 0;
    for (const Unit& unit : units_) {
      cycles += unit.rtl->cycles();
      mismatches += unit.rtl->has_failed() ? 1 : 0;
    }
    result.metrics.set(kCycles, cycles);
    result.metrics.set(kMismatches, mismatches);
    for (const std::string& name : settings_.names_in("rtl")) report_table(name, result);
  }

 private:
  struct Unit {
    std::string table;
    NodeId node;
    std::optional<PortId> port;
    std::unique_ptr<RtlHarness> rtl;
    std::unique_ptr<Transactor> transactor;
  };

  /// Runs `read`, and points any fault at the key.
  template <class Read>
  decltype(auto) blaming(const std::string& key, Read read) const {
    try {
      return read();
    } catch (const ValueError& fault) {
      throw settings_.error(key, fault);
    }
  }

  void read_table(const std::string& name) {
    const std::string table = "rtl." + name;
    const std::string block = settings_.get(kBlock, {name});
    const auto chosen = settings_.find(kDesign, {name});
    const Design& design = blaming(chosen ? table + ".design" : table,
                                   [&]() -> const Design& { return choose_design(block, chosen); });
    const NodeId node = blaming(table + ".device", [&] {
      return device_named(plan_.topology, settings_.get(kDevice, {name}));
    });
    for (const auto port : blaming(table + ".port", [&] { return ports_of(name, node); })) {
      blaming(table, [&] { add_unit(name, design, node, port); });
    }
  }

  std::vector<std::optional<PortId>> ports_of(const std::string& name, NodeId node) const {
    const std::vector<std::string> blocks = blocks_of_ports();
    if (std::count(blocks.begin(), blocks.end(), settings_.get(kBlock, {name})) == 0) {
      return {std::nullopt};
    }
    const Topology::Node& device = plan_.topology.node(node);
    const auto count = static_cast<PortId>(device.ports.size());
    const auto chosen = settings_.find(kPort, {name});
    if (chosen.value_or(0) >= count) {
      throw ValueError(fmt::format("{} has no port {}", device.name, chosen.value_or(0)),
                       fmt::format("it has {}, numbered from 0", counted(count, "port")));
    }
    std::vector<std::optional<PortId>> ports;
    for (PortId port = 0; port < count; ++port) {
      if (chosen.value_or(port) == port) ports.emplace_back(port);
    }
    return ports;
  }

  void add_unit(const std::string& name, const Design& design, NodeId node,
                std::optional<PortId> port) {
    for (const Unit& other : units_) {
      const std::string& block = other.rtl->design().block;
      const bool is_same = block == design.block && other.port == port;
      if (other.node == node && (is_same || block == "switch" || design.block == "switch")) {
        throw ValueError(
            fmt::format("rtl.{} already has the {} of {}", other.table, block, place_of(other)),
            "remove one of the two tables");
      }
    }
    if (const PlannedModel& model = plan_.model_of(node); !model.follows_config)
      throw ValueError(fmt::format("{} is a {}, and has none of Weft's blocks",
                                   plan_.topology.node(node).name, model.name),
                       "name another device");
    auto rtl = std::make_unique<RtlHarness>(design, settings_.get(kMode, {name}) == "replace",
                                            settings_.get(kWindow, {name}));
    auto transactor =
        Transactors::find(design.block)({settings_, plan_, node, port.value_or(0), *rtl});
    rtl->check_aliases();
    units_.push_back({name, node, port, std::move(rtl), std::move(transactor)});
  }

  std::string place_of(const Unit& unit) const {
    const std::string& device = plan_.topology.node(unit.node).name;
    return unit.port ? fmt::format("{} port {}", device, *unit.port) : device;
  }

  /// Of a table's instances, only the first to fail is described.
  void report_table(const std::string& name, Result& result) const {
    std::vector<const Unit*> units;
    std::int64_t cycles = 0;
    bool has_worked = false;
    for (const Unit& unit : units_) {
      if (unit.table != name) continue;
      units.push_back(&unit);
      cycles += unit.rtl->cycles();
      if (const std::string counts = unit.rtl->coverage(); !counts.empty()) {
        result.files["rtl." + name + ".coverage"] += counts;
      }
      has_worked = has_worked || unit.rtl->has_worked();
    }
    const auto failure_ps = [](const Unit* unit) {
      const auto& failure = unit->rtl->failure();
      return failure ? failure->time_ps : kNever;
    };
    const Unit& first = **std::min_element(
        units.begin(), units.end(), [&](auto a, auto b) { return failure_ps(a) < failure_ps(b); });
    const std::string& design = first.rtl->design().name;

    if (const auto& failure = first.rtl->failure()) {
      std::string message =
          fmt::format("{} in {}, cycle {} (at {}): {}", design, place_of(first), failure->cycle,
                      format_duration(failure->time_ps), failure->message);
      if (!failure->waveform.empty()) {
        const std::string file = "rtl." + name + ".fst";
        result.files[file] = failure->waveform;
        message += "; the waveform is " + file + " in the --out folder";
      }
      result.findings.push_back({"violation", place_of(first), message});
      return;
    }
    const std::string place = units.size() == 1
                                  ? place_of(first)
                                  : "each port of " + plan_.topology.node(first.node).name;
    if (!has_worked) {
      result.findings.push_back(
          {"warning", "rtl." + name, fmt::format("no traffic reached {} in {}", design, place)});
      return;
    }
    result.findings.push_back({"rtl", plan_.topology.node(first.node).name,
                               fmt::format("{} in {} {} the model for {}", design, place,
                                           first.rtl->replaces() ? "replaced" : "agreed with",
                                           counted(cycles, "cycle"))});
  }

  const Settings& settings_;
  const FabricPlan& plan_;
  std::vector<Unit> units_;
};

const Extensions::Shipped kCosimulation("rtl", [](const Settings& settings,
                                                  const FabricPlan& plan) {
  return settings.names_in("rtl").empty() ? nullptr
                                          : std::make_unique<Cosimulation>(settings, plan);
});

}  // namespace

void Placement::require_choice(const std::string& key, const std::string& choice) const {
  const std::string chosen = plan.settings_of(settings, node).text(key);
  if (chosen != choice)
    throw ValueError(
        fmt::format("the RTL is checked against {}, and {} has {}", choice, device_name(), chosen),
        fmt::format("set {} = \"{}\"", key, choice));
}

const SwitchConfig& Placement::switch_config() const {
  if (!plan.topology.is_host(node)) return plan.switch_config(node);
  throw ValueError(fmt::format("{} is a host, which has no {}", device_name(), rtl.design().block),
                   "name a switch");
}

}  // namespace weft
