#include "rtl_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/fabric/fabric_plan.hpp>

#include "attachment.hpp"
#include "input_values.hpp"

namespace weft {
namespace {

const ChoiceParameter kBlock = declare("rtl.*.block", "",
                                       "The block that runs as RTL. For a design that takes whole "
                                       "frames, use `link`, `switch` or `adapter`.")
                                   .one_from(rtl_block_names);
const TextParameter kDevice =
    declare("rtl.*.device", "", "The switch or host that has the RTL, such as `leaf0`.")
        .unless("rtl.*.block", {"link"});
const ChoiceParameter kMode =
    declare("rtl.*.mode", "shadow",
            "In `shadow` the model decides, and the RTL must agree. In `replace` the RTL decides.")
        .one_of({"shadow", "replace"})
        .default_when({"rtl.*.block", {"link", "switch", "adapter"}}, "replace");
const TextParameter kDesign =
    declare("rtl.*.design", "auto",
            "The name of the design, among those that were compiled into the program for this "
            "block. `auto` is your own design if there is one, and otherwise the shipped design "
            "for the protocol.")
        .or_word("auto");
const IntegerParameter kWindow =
    declare("rtl.*.window", "256",
            "How many cycles before a mismatch the waveform shows. With 0 there is no waveform, "
            "and the RTL runs twice as fast.")
        .between("0", "1000000");
const FrequencyParameter kClock =
    declare("rtl.*.clock", "auto",
            "The frequency of the design's clock. For XGMII, `auto` is the frequency that the "
            "link's rate needs. In a switch it is `switch.clock`, if that is at most 10GHz. "
            "Otherwise it is 1GHz.")
        .between("1MHz", "1000GHz")
        .or_word("auto");
const FrequencyParameter kOtherClock =
    declare("rtl.*.clocks.*", "",
            "Makes the port of this name a clock, with a frequency of its own.")
        .between("1MHz", "100GHz");
const ChoiceParameter kOtherReset =
    declare("rtl.*.resets.*", "", "Makes the port of this name a reset, active at this level.")
        .one_of({"high", "low"});
const TextParameter kInput =
    declare("rtl.*.inputs.*", "",
            "Holds the port of this name at a value. Give a number, or a list of numbers for equal "
            "fields, the lowest first. Write a number of more than 63 bits in quotes, after `0x`.");

/// Chooses the default among the shipped designs for a block. If there are several, they are
/// switches, and the first that suits the protocol is taken. Only the InfiniBand switches have
/// packet_switch's pins.
std::string usual_among(const std::vector<std::string>& shipped, Protocol protocol) {
  const auto suited = std::find_if(shipped.begin(), shipped.end(), [&](const std::string& name) {
    return shipped.size() == 1 ||
           has_packet_switch_pins(Design::named(name)) == (protocol == Protocol::kInfiniband);
  });
  return suited == shipped.end() ? shipped.front() : *suited;
}

const Design& choose_design(const std::string& block, const std::optional<std::string>& name,
                            Protocol protocol) {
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
  if (all.empty())
    throw ValueError("this program has no RTL for " + block, "see docs/tasks/rtl.md");
  if (name && std::count(all.begin(), all.end(), *name) == 0) {
    throw ValueError(fmt::format("this program has no design {} for {}", excerpt(*name), block),
                     "use " + list_alternatives(all) + ", or the program that was built with it");
  }
  if (!name && own.size() > 1) {
    throw ValueError("this program has several designs for " + block,
                     "set design to " + list_alternatives(all));
  }
  return Design::named(name ? *name : own.empty() ? usual_among(all, protocol) : own.front());
}

/// Finds an input by name. Letter case is ignored, as it is in keys.
Pin input_named(const RtlInstance& rtl, const std::string& name) {
  std::vector<std::string> names;
  for (const Pin& pin : rtl.own_pins()) {
    if (pin.is_input() && lowercase(pin.name()) == name) return pin;
    if (pin.is_input()) names.push_back(lowercase(pin.name()));
  }
  const auto meant = nearest(name, names);
  throw ValueError(fmt::format("{} has no input {}", rtl.design().module, excerpt(name)),
                   meant ? "did you mean " + *meant + "?" : "name an input of its top module");
}

void refuse_if_driven(const RtlInstance& rtl, const Pin& pin) {
  if (rtl.is_driven(pin.name()))
    throw ValueError(fmt::format("Weft drives {} already", pin.name()), "remove the key");
}

}  // namespace

Hertz usual_clock_at(const FabricPlan& plan, NodeId node) {
  if (plan.topology.is_host(node)) return kUsualRtlClock;
  const Hertz of_switch = plan.switch_config(node).pipeline.clock;
  return of_switch > kFastestRealClock ? kUsualRtlClock : of_switch;
}

RtlTable::RtlTable(const Settings& settings, std::string name)
    : settings_(settings), name_(std::move(name)) {
  const std::string block = get(kBlock);
  if (FlitFormat::from(settings) && (block == "link" || block == "switch" || block == "adapter")) {
    throw settings.error(key("block"),
                         {"such a design takes whole frames, and Omni-Path's link carries flits",
                          R"(set fabric.protocol = "infiniband", or choose a block of a device)"});
  }
  const auto chosen = find(kDesign);
  design_ = with_errors_at(chosen ? "design" : "",
                           [&] { return &choose_design(block, chosen, read_protocol(settings)); });
}

NodeId RtlTable::device(const Topology& topology) const {
  return with_errors_at("device", [&] { return device_named(topology, get(kDevice)); });
}

bool RtlTable::replaces() const { return get(kMode) == "replace"; }
std::int64_t RtlTable::window_cycles() const { return get(kWindow); }
std::optional<Hertz> RtlTable::clock() const { return find(kClock); }

void RtlTable::add_clocks_and_resets(RtlInstance& rtl) const {
  for (const std::string& port : settings_.names_in(key("clocks"))) {
    with_errors_at("clocks." + port, [&] {
      const Pin pin = input_named(rtl, port);
      if (!rtl.find_clock(pin.name())) refuse_if_driven(rtl, pin);
      rtl.set_clock(pin, settings_.get(kOtherClock, {name_, port}));
    });
  }
  for (const std::string& port : settings_.names_in(key("resets"))) {
    with_errors_at("resets." + port, [&] {
      const Pin pin = input_named(rtl, port);
      if (!rtl.is_reset(pin.name())) refuse_if_driven(rtl, pin);
      rtl.set_reset(settings_.get(kOtherReset, {name_, port}) == "low" ? pin : pin.inverted());
    });
  }
}

void RtlTable::drive_inputs(RtlInstance& rtl) const {
  for (const std::string& port : settings_.names_in(key("inputs"))) {
    with_errors_at("inputs." + port, [&] {
      const Pin pin = input_named(rtl, port);
      refuse_if_driven(rtl, pin);
      drive_from_text(pin, settings_.get(kInput, {name_, port}));
    });
  }
}

}  // namespace weft
