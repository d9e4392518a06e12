// Puts RTL in the place of one block of a device (`replace`), or runs it beside the block
// (`shadow`).

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "attachment.hpp"
#include "frames/frame_options.hpp"
#include "transactor.hpp"

namespace weft {
namespace {

std::vector<std::string> blocks_of_ports() {
  return Transactors::names_if(&TransactorTraits::is_of_port);
}

const IntegerParameter kPort =
    declare("rtl.*.port", "all",
            "The port whose block runs as RTL. With `all`, each port has its own instance.")
        .between("0", "4095")
        .or_word("all")
        .when({"rtl.*.block", {}, false, blocks_of_ports});

/// The RTL's clock may run this many cycles ahead of the fabric's without a warning. A burst of
/// requests causes such a lead, and the fabric soon catches up.
constexpr std::int64_t kHarmlessLeadCycles = 1000;

BlockClocks clocks_of(const RtlTable& table, const FabricPlan& plan, NodeId node) {
  const Hertz nominal = usual_clock_at(plan, node);
  const std::optional<Hertz> own = table.clock();
  const Design& design = table.design();
  table.with_errors_at("clock", [&] {
    if (own && design.may_skip_idle && !table.replaces()) {
      throw ValueError(
          design.name +
              " has no timer, and in shadow it delays nothing, so its clock has no effect",
          R"(remove the key, or set mode = "replace")");
    }
    if (own > kFastestRealClock && !design.may_skip_idle) {
      throw ValueError(
          "every cycle of " + design.name + " is run, and these are too many",
          "use at most 10GHz, or give the design SKIP_IDLE in CMake if it has no timer");
    }
  });
  return {own.value_or(nominal), nominal};
}

/// Returns the ports that get an instance. For a block of the whole device, that is one empty
/// entry.
std::vector<std::optional<PortId>> chosen_ports(const RtlTable& table, const Topology& topology,
                                                NodeId node) {
  if (!Transactors::traits(table.design().block).is_of_port) return {std::nullopt};
  const PortId count = topology.port_count(node);
  const auto chosen = table.find(kPort);
  if (chosen.value_or(0) >= count) {
    throw table.settings().error(
        table.key("port"),
        ValueError(fmt::format("{} has no port {}", topology.node(node).name, chosen.value_or(0)),
                   fmt::format("it has {}, numbered from 0", counted(count, "port"))));
  }
  std::vector<std::optional<PortId>> ports;
  for (PortId port = 0; port < count; ++port) {
    if (chosen.value_or(port) == port) ports.emplace_back(port);
  }
  return ports;
}

/// Adds to the plan the latency that the design has beyond the shipped block's. If the table does
/// not fit its device, nothing is added, and the transactor reports the error later.
void plan_block_latency(const RtlTable& table, FabricPlan& plan) {
  const NodeId node = table.device(plan.topology);
  if (!table.replaces() || !plan.model_of(node).follows_config) return;
  const TransactorTraits& traits = Transactors::traits(table.design().block);
  const BlockClocks clocks = clocks_of(table, plan, node);
  const Picoseconds latency_ps =
      Clock(clocks.own).min_duration(traits.shipped_cycles + table.design().latency_cycles) -
      Clock(clocks.nominal).min_duration(traits.shipped_cycles);
  if (latency_ps <= 0) return;
  for (const auto port : chosen_ports(table, plan.topology, node)) {
    if (port) plan.slow_ports[{node, *port}] = {latency_ps};
  }
  if (!traits.slow_switch || plan.topology.is_host(node)) return;
  SwitchConfig config = plan.switch_config(node);
  traits.slow_switch(config, Clock(config.pipeline.clock).edge_at_or_after(latency_ps));
  plan.give_own_kind(node, std::move(config), PlannedModel(plan.model_of(node)));
}

class BlockAttachment final : public Attachment {
 public:
  BlockAttachment(const RtlTable& table, const FabricPlan& plan)
      : table_(table), plan_(plan), node_(table.device(plan.topology)) {
    if (const PlannedModel& model = plan.model_of(node_); !model.follows_config) {
      throw ValueError(
          fmt::format("{} is a {}, and has none of Weft's blocks", device_name(), model.name),
          "name another device");
    }
    FrameOptions::refuse_in(table);
    for (const auto port : chosen_ports(table, plan.topology, node_)) add_block(port);
  }

  void amend(FabricPlan& plan) override {
    plan.keep_in_order(node_);
    for (RtlBlock& block : blocks_) block.transactor->amend(plan);
  }

  void attach(PacketNetwork& network) override {
    for (RtlBlock& block : blocks_) {
      block.rtl->start(network.scheduler());
      block.transactor->attach(network.node(node_));
      block.rtl->end_setup();
    }
  }

  void follow_traffic(const std::function<bool()>& is_done) override {
    for (RtlBlock& block : blocks_) block.transactor->follow_traffic(is_done);
  }

  void finish(const Result& result) override {
    for (RtlBlock& block : blocks_) {
      block.transactor->finish();
      block.rtl->catch_up(result.end_ps);
      if (result.status == Status::kStalled && table_.replaces()) block.transactor->explain_stall();
    }
  }

  std::vector<Unit> units() const override {
    std::vector<Unit> units;
    units.reserve(blocks_.size());
    for (const RtlBlock& block : blocks_)
      units.push_back({*block.rtl, place_of(block), device_name(), block.rtl->has_worked()});
    return units;
  }

  std::string describe_work() const override {
    return fmt::format(
        "in {} {} the model",
        blocks_.size() == 1 ? place_of(blocks_.front()) : "each port of " + device_name(),
        table_.replaces() ? "replaced" : "agreed with");
  }

  /// Each kind of warning is given for the first instance that has it.
  void report(Result& result) const override {
    for (const auto warning_of : {warning_of_lead, warning_of_transactor}) {
      for (const RtlBlock& block : blocks_) {
        const auto warning = block.rtl->has_failed() ? std::nullopt : warning_of(block);
        if (!warning) continue;
        result.findings.push_back(
            {"warning", table_.key(),
             fmt::format("{} in {} {}", table_.design().name, place_of(block), *warning)});
        break;
      }
    }
  }

 private:
  struct RtlBlock {
    std::optional<PortId> port;
    std::unique_ptr<RtlHarness> rtl;
    std::unique_ptr<Transactor> transactor;
  };

  const std::string& device_name() const { return plan_.topology.node(node_).name; }

  std::string place_of(const RtlBlock& block) const {
    return block.port ? fmt::format("{} port {}", device_name(), *block.port) : device_name();
  }

  static std::optional<std::string> warning_of_transactor(const RtlBlock& block) {
    return block.transactor->warning();
  }

  static std::optional<std::string> warning_of_lead(const RtlBlock& block) {
    const RtlHarness& rtl = *block.rtl;
    if (rtl.design().may_skip_idle || rtl.max_lead_ps() <= rtl.duration_of(kHarmlessLeadCycles))
      return std::nullopt;
    return fmt::format(
        "needed more cycles than had passed, so any timer in it ran up to {} early; if it has "
        "none, give it SKIP_IDLE in CMake",
        format_duration(rtl.max_lead_ps()));
  }

  void add_block(std::optional<PortId> port) {
    auto rtl =
        std::make_unique<RtlHarness>(table_.design(), table_.replaces(), table_.window_cycles(),
                                     clocks_of(table_, plan_, node_));
    auto transactor = Transactors::find(table_.design().block)(
        {table_.settings(), plan_, node_, port.value_or(0), *rtl});
    rtl->check_aliases();
    table_.add_clocks_and_resets(*rtl);
    table_.drive_inputs(*rtl);
    blocks_.push_back({port, std::move(rtl), std::move(transactor)});
  }

  const RtlTable& table_;
  const FabricPlan& plan_;
  NodeId node_;
  std::vector<RtlBlock> blocks_;
};

const Attachments::Shipped kBlocks("block",
                                   [](const RtlTable& table, const FabricPlan& plan) {
                                     return std::make_unique<BlockAttachment>(table, plan);
                                   },
                                   {Transactors::names,
                                    [](const Design& design) {
                                      return design.block != "switch" ||
                                             has_packet_switch_pins(design);
                                    },
                                    plan_block_latency});

}  // namespace

}  // namespace weft
