#include "frame_design.hpp"

#include <algorithm>
#include <cmath>

#include <weft/base/detail/text.hpp>

#include "port_names.hpp"

namespace weft {
namespace {

/// Ethernet allows each of the two clocks an error of 100 parts per million.
constexpr double kXgmiiClockTolerance = 200e-6;

Hertz xgmii_clock_for(BitsPerSecond rate) { return count_of(rate) / (8 * XgmiiPins::kBytes); }

struct FoundStreams {
  std::vector<StreamPins> inputs;
  std::vector<StreamPins> outputs;

  void add_axis(PortNames& names) {
    add(names.bind_axis(Pin::kInput), names.bind_axis(Pin::kOutput));
  }
  void add_xgmii(PortNames& names) {
    add(names.bind_xgmii(Pin::kInput), names.bind_xgmii(Pin::kOutput));
  }
  void add(const std::vector<StreamPins>& in, const std::vector<StreamPins>& out) {
    inputs.insert(inputs.end(), in.begin(), in.end());
    outputs.insert(outputs.end(), out.begin(), out.end());
  }

  ValueError misfit(const Design& design, const std::string& need) const {
    return {fmt::format("{} has {} for frames and {}, and {}", design.module,
                        counted(static_cast<std::int64_t>(inputs.size()), "input"),
                        counted(static_cast<std::int64_t>(outputs.size()), "output"), need),
            "name its AXI-Stream ports s_axis_t* and m_axis_t*, or map them under PORTS in CMake, "
            "as s_axis_*=NAME_*"};
  }
};

std::vector<DesignPort> ports_for(const Design& design, FoundStreams found) {
  const std::size_t inputs = found.inputs.size();
  const std::size_t outputs = found.outputs.size();
  if (design.block == "link") {
    if (inputs == 1 && outputs == 1) return {{found.inputs[0], {}}, {{}, found.outputs[0]}};
    if (inputs != 2 || outputs != 2) throw found.misfit(design, "a link takes one or two of each");
  } else if (design.block == "switch") {
    if (inputs != outputs || inputs == 0)
      throw found.misfit(design, "a switch has one of each for a port");
  } else if (std::max(inputs, outputs) != 1) {
    throw found.misfit(design, "an adapter has one of each, or only one");
  }
  std::vector<DesignPort> ports(std::max(inputs, outputs));
  for (std::size_t port = 0; port < inputs; ++port) ports[port].input = found.inputs[port];
  for (std::size_t port = 0; port < outputs; ++port) ports[port].output = found.outputs[port];
  return ports;
}

void choose_pfc_owners(const RtlTable& table, const FrameOptions& options,
                       std::vector<DesignPort>& ports) {
  using Owner = FrameOptions::PfcOwner;
  bool does_any = false;
  for (DesignPort& port : ports) {
    // In a link, the side that faces the first device is the client side of a MAC, unless it is
    // XGMII.
    const bool is_client = table.design().block == "link" && &port == &ports.front();
    port.does_pfc =
        port.input && port.output && options.pfc_owner != Owner::kTransactor &&
        (port.input->xgmii() != nullptr || (options.pfc_owner == Owner::kDesign && !is_client));
    does_any = does_any || port.does_pfc;
  }
  if (does_any) return;
  if (options.pfc_owner == Owner::kDesign) {
    throw table.settings().error(
        table.key("pfc"),
        {table.design().module + " has no port that both sends and receives", "remove the key"});
  }
  if (options.given_pause_response_ps) {
    throw table.settings().error(
        table.key("pause_response"),
        {"the transactor does PFC here, and not the design", "remove the key"});
  }
}

/// Binds the verdict pins, if the design has them. `verdict` has a code for each input, or one code
/// that all inputs share.
void bind_verdicts(PortNames& names, std::vector<DesignPort>& ports) {
  const std::optional<Pin> valid = names.bind("verdict_valid", Pin::kOutput);
  if (!valid) return;
  const std::optional<Pin> code = names.bind("verdict", Pin::kOutput);
  const auto count = static_cast<int>(ports.size());
  const int codes = code && code->width() == VerdictPins::kBits ? 1 : count;
  if (valid->width() != count || !code || code->width() != codes * VerdictPins::kBits) {
    throw ValueError(
        valid->name() +
            " needs a bit for each port, and an output `verdict` of 3 bits for each or for all",
        "correct the ports, or rename this one under PORTS in CMake");
  }
  for (int port = 0; port < count; ++port)
    ports[port].verdict = VerdictPins{{*valid, port, count}, {*code, port % codes, codes}};
}

}  // namespace

FrameDesign::FrameDesign(const RtlTable& table, const FrameOptions& options, BitsPerSecond rate,
                         Hertz usual_clock, std::int64_t window_cycles)
    : rtl(table.design(), window_cycles) {
  const Design& design = table.design();
  if (design.latency_cycles != 0)
    throw ValueError("LATENCY is for a block, and a frame takes as long as the RTL does",
                     "remove it in CMake");
  PortNames names(rtl, table);
  const bool has_xgmii = names.has_xgmii();
  names.bind_clocks_and_resets(
      table.clock().value_or(has_xgmii ? xgmii_clock_for(rate) : usual_clock));
  table.add_clocks_and_resets(rtl);

  FoundStreams found;
  if (design.block == "link" || !has_xgmii) found.add_axis(names);
  found.add_xgmii(names);
  ports = ports_for(design, std::move(found));
  choose_pfc_owners(table, options, ports);
  if (design.block == "link" && ports.back().does_pfc && !ports.front().does_pfc) {
    pause_pins = {names.bind("rx_pfc_req", Pin::kOutput), names.bind("rx_pfc_ack", Pin::kInput),
                  names.bind("tx_pfc_req", Pin::kInput)};
  }
  if (design.block == "switch") bind_verdicts(names, ports);
  if (options.uses_registers()) registers.emplace(rtl, names, options.patience_cycles);
  rtl.check_aliases();
  table.drive_inputs(rtl);
}

void FrameDesign::write_registers(const std::vector<RegisterWrite>& writes,
                                  const std::function<void()>& before_edge) {
  if (!registers) return;
  registers->write(writes);
  registers->finish({}, before_edge);
}

void FrameDesign::check_fit(PortId port, const Framing& framing, BitsPerSecond rate) const {
  if (framing.is_infiniband() && ports[port].does_pfc && ports[port].input->axis() != nullptr)
    throw ValueError("InfiniBand has no PFC for the design to do", "remove the key pfc");
  for (const auto& stream : {ports[port].input, ports[port].output}) {
    if (!stream || stream->xgmii() == nullptr) continue;
    if (framing.is_infiniband())
      throw ValueError(stream->data().name() + " is XGMII, which carries only Ethernet",
                       R"(set fabric.protocol = "roce")");
    if (framing.overhead_bytes)
      throw ValueError(
          stream->data().name() + " is XGMII, whose frames must have their real size on the link",
          "remove link.overhead");
    const Hertz frequency = rtl.frequency(stream->clock);
    if (std::abs(ratio(count_of(frequency), count_of(xgmii_clock_for(rate))) - 1) <=
        kXgmiiClockTolerance)
      continue;
    throw ValueError(
        fmt::format("{} carries {} on its clock, and its link has {}", stream->data().name(),
                    format_rate(64 * static_cast<double>(count_of(frequency))),
                    format_rate(static_cast<double>(rate))),
        fmt::format("change link.rate, or make that clock {}MHz",
                    static_cast<double>(count_of(xgmii_clock_for(rate))) / 1e6));
  }
}

}  // namespace weft
