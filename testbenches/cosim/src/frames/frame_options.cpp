#include "frame_options.hpp"

#include <algorithm>
#include <map>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/headroom.hpp>

#include "input_values.hpp"

namespace weft {
namespace {

Declaration frame_key(const std::string& name, const std::string& default_text,
                      const std::string& description) {
  return declare("rtl.*." + name, default_text, description)
      .when("rtl.*.block", {"link", "switch", "adapter"});
}

const TextParameter kAllow =
    frame_key(
        "allow", "none",
        "What the design may do to frames without failing the run: a list of `loss`, `repeat`, "
        "`change`, `reorder` and, in a switch, `flooding`. ECN marking is always allowed.")
        .unless("rtl.*.block", {"adapter"})
        .or_word("none");
const IntegerParameter kPatience =
    frame_key("patience", "100000",
              "For how many cycles a design may hold frames and send none while its links are "
              "free. An adapter that has sent nothing for this long is treated as finished.")
        .between("100", "1000000000000");
const SizeParameter kQueue =
    frame_key("queue", "auto",
              "The bytes per lane that the transactor queues before it pauses its peer, or for "
              "which it gives credits. `auto` is twice its headroom, and at least 32KiB.")
        .between("64B", "1GiB")
        .or_word("auto");
const ChoiceParameter kStore =
    frame_key("store", "none",
              "Where the transactor stores a whole frame before it forwards the first byte. Use "
              "`input` for a design that cannot accept gaps in a frame, and `output` for a design "
              "that leaves gaps.")
        .one_of({"none", "input", "output", "both"});
const ChoiceParameter kPfcOwner =
    frame_key("pfc", "auto",
              "Whether the transactor or the design sends and obeys PFC frames. `auto` is `design` "
              "at a port that has XGMII in both directions, or if the design's driver says so.")
        .one_of({"auto", "transactor", "design"});
const DurationParameter kDesignPauseResponse =
    frame_key("pause_response", "auto",
              "If the design does PFC: how long after a pause it may still start a frame. "
              "Automatic headroom allows for this time. `auto` is the driver's figure, or "
              "otherwise SONiC's figure for the link's rate.")
        .between("0ns", "1ms")
        .or_word("auto");
const FlagParameter kVectors =
    frame_key("vectors", "false",
              "Writes each port's stimulus and expected frames to the `--out` folder, with a bench "
              "that replays them in another simulator.");

const ChoiceParameter kHasDriver =
    declare("rtl.*.driver", "auto",
            "Whether a driver writes the `switch.*` keys and the routes to the design's registers. "
            "`auto` is `true` if the program has a driver for the design's top module.")
        .one_of({"auto", "true", "false"})
        .when("rtl.*.block", {"switch"});
const TextParameter kRegisters =
    frame_key("registers", "none",
              "The writes to make on the design's AXI4-Lite port, after the reset and after any "
              "driver's writes: a list of `\"ADDRESS=VALUE\"`, in order.")
        .or_word("none");
const TextParameter kCounterRegister =
    frame_key("counters.*", "", "The address of a register that is read when the run has ended.");

std::vector<RegisterWrite> writes_in(std::string_view text) {
  std::vector<RegisterWrite> writes;
  text = without_brackets(text);
  if (trim(text).empty()) return writes;
  for (const std::string& entry : split(text, ',')) {
    const std::vector<std::string> sides = split(entry, '=');
    if (sides.size() != 2)
      throw ValueError(excerpt(trim(entry)) + " is not a write", R"(write it as "0x10=5")");
    writes.push_back({number_from_text(sides[0]), number_from_text(sides[1])});
  }
  return writes;
}

void read_registers(const RtlTable& table, FrameOptions& options) {
  const Design& design = table.design();
  const std::string wish = design.block == "switch" ? table.get(kHasDriver) : "false";
  if (wish != "false" && SwitchDrivers::has(design.module)) options.driver = design.module;
  if (wish == "true" && !options.driver) {
    throw table.settings().error(table.key("driver"),
                                 {"this program has no driver for " + design.module,
                                  "add one to SwitchDrivers, or remove the key"});
  }
  if (const auto text = table.find(kRegisters))
    options.register_writes = table.with_errors_at("registers", [&] { return writes_in(*text); });
  for (const std::string& name : table.settings().names_in(table.key("counters"))) {
    options.counters.push_back(
        {name, table.with_errors_at("counters." + name, [&] {
           return number_from_text(table.settings().get(kCounterRegister, {table.name(), name}));
         })});
  }
}

Allowances allowances_in(std::string_view text, const std::string& block) {
  std::map<std::string, bool Allowances::*> words{{"loss", &Allowances::loss},
                                                  {"repeat", &Allowances::repeat},
                                                  {"change", &Allowances::change},
                                                  {"reorder", &Allowances::reorder}};
  if (block == "switch") words["flooding"] = &Allowances::flooding;
  text = without_brackets(text);
  Allowances allowed;
  if (trim(text).empty()) return allowed;
  for (const std::string& word : split(text, ',')) {
    if (const auto known = words.find(lowercase(trim(word))); known != words.end()) {
      allowed.*known->second = true;
      continue;
    }
    std::vector<std::string> names;
    names.reserve(words.size());
    for (const auto& entry : words) names.push_back(entry.first);
    throw ValueError(excerpt(trim(word)) + " is nothing that a " + block + " can be allowed",
                     "use " + list_alternatives(names));
  }
  return allowed;
}

}  // namespace

FrameOptions FrameOptions::from(const RtlTable& table) {
  FrameOptions options;
  if (const auto words = table.find(kAllow))
    options.allowed =
        table.with_errors_at("allow", [&] { return allowances_in(*words, table.design().block); });
  options.patience_cycles = table.get(kPatience);
  const std::string store = table.get(kStore);
  options.stores_input = store == "input" || store == "both";
  options.stores_output = store == "output" || store == "both";
  options.writes_vectors = table.get(kVectors);
  read_registers(table, options);
  const std::string owner = table.get(kPfcOwner);
  if (options.driver && SwitchDrivers::traits(*options.driver).does_pfc) {
    if (owner == "transactor")
      throw table.settings().error(table.key("pfc"),
                                   {"this design does PFC itself", "remove the key"});
    options.pfc_owner = PfcOwner::kDesign;
  }
  if (owner != "auto")
    options.pfc_owner = owner == "design" ? PfcOwner::kDesign : PfcOwner::kTransactor;
  options.given_queue_bytes = table.find(kQueue);
  options.given_pause_response_ps = table.find(kDesignPauseResponse);
  return options;
}

void FrameOptions::refuse_in(const RtlTable& table) {
  const Condition of_frames = frame_key("", "", "").conditions.front();
  const auto refuse = [&](const std::string& key) {
    throw table.settings().error(
        key, {table.design().module + " has no AXI-Stream or XGMII ports", "remove the key"});
  };
  for (const std::string& name : table.settings().names_in(table.key("counters")))
    refuse(table.key("counters." + name));
  for (const auto& [key, declaration] : declarations()) {
    const auto is_of_frames = [&](const Condition& condition) {
      return condition.key == of_frames.key && !condition.negated &&
             std::count(condition.values.begin(), condition.values.end(), "switch") != 0;
    };
    if (std::none_of(declaration.conditions.begin(), declaration.conditions.end(), is_of_frames))
      continue;
    const std::string own_key = Settings::fill_names(key, {table.name(), "any"});
    if (table.settings().is_given(own_key) && table.settings().is_changed(own_key)) refuse(own_key);
  }
}

Bytes FrameOptions::queue_bytes(const Framing& framing, const PortConfig& port) const {
  return given_queue_bytes.value_or(
      std::max<Bytes>(Bytes{32} * 1024, 2 * transactor_headroom_bytes(framing, port)));
}

/// A negative `ingress_ps` is ignored. It only cancels a cable delay that the peer's own port has
/// counted.
Bytes transactor_headroom_bytes(const Framing& framing, PortConfig port) {
  port.near.ingress_ps = std::max<Picoseconds>(0, port.near.ingress_ps);
  return bytes_in(lossless_headroom(framing, port, 0, 1), 1);
}

}  // namespace weft
