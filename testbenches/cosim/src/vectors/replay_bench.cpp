#include "replay_bench.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>

namespace weft {
namespace {

/// Writes the top module of a replay bench. The bench's own names begin with weft_, and the
/// design's ports keep their names.
class BenchWriter {
 public:
  BenchWriter(const VectorLog& log, std::string prefix)
      : log_(log), rtl_(log.rtl()), prefix_(std::move(prefix)) {}

  std::string write(std::int64_t patience_cycles) {
    line("// Replays what Weft gave {}, and checks what it sends. Run it in the folder of its",
         rtl_.design().module);
    line("// .hex files, with the design's sources. The top module is weft_replay.");
    line("`timescale 1ps / 1ps\n\nmodule weft_replay;");
    add_design();
    add_clocks_and_resets();
    for (const VectorLog::Stimulus& stimulus : log_.stimuli()) add_stimulus(stimulus);
    add_constants();
    for (const auto& [port, output] : log_.expected()) add_check(output);
    add_verdict(patience_cycles);
    line("endmodule\n");
    return text_ + kReplayModules;
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  /// Returns an expression for a field's value as the transactor sees it, which may be inverted.
  static std::string sense_of(const PinField& field) {
    return (field.pin().is_inverted() ? "~" : "") + field.name();
  }
  static std::string sense_of(const std::optional<PinField>& field, const char* otherwise) {
    return field ? sense_of(*field) : otherwise;
  }

  void drive(const PinField& field, const std::string& value) {
    line("  assign {} = {}{};", field.name(), field.pin().is_inverted() ? "~" : "", value);
    driven_.insert(field.pin().name());
  }

  /// Instantiates the design. The elements of an unpacked port are consecutive pins, in order of
  /// index.
  void add_design() {
    const std::vector<Pin>& pins = rtl_.own_pins();
    const auto port_of = [](const Pin& pin) { return pin.name().substr(0, pin.name().find('[')); };
    const auto index_of = [](const Pin& pin) {
      return std::stoi(pin.name().substr(pin.name().find('[') + 1));
    };
    std::vector<std::string> connections;
    for (auto pin = pins.begin(), end = pin; pin != pins.end(); pin = end) {
      const std::string port = port_of(*pin);
      end = std::find_if(pin, pins.end(), [&](const Pin& next) { return port_of(next) != port; });
      const std::string range =
          port == pin->name() ? "" : fmt::format("[{}:{}]", index_of(*pin), index_of(end[-1]));
      line("  wire [{}:0] {}{};{}", pin->width() - 1, port, range,
           range.empty() ? "" : "  // reverse the range if the design's falls");
      connections.push_back(fmt::format(".{0}({0})", port));
    }
    std::vector<std::string> overrides;
    for (const auto& [name, value] : rtl_.design().overrides)
      overrides.push_back(fmt::format(".{}({})", name, value));
    line("\n  {} {}weft_design (\n      {});\n", rtl_.design().module,
         overrides.empty() ? "" : fmt::format("#({}) ", fmt::join(overrides, ", ")),
         fmt::join(connections, ",\n      "));
  }

  void add_clocks_and_resets() {
    for (std::size_t clock = 0; clock < rtl_.clock_count(); ++clock) {
      const std::int64_t hertz = count_of(rtl_.frequency(clock));
      const std::int64_t common = std::gcd(count_of(kSecond), hertz);
      line("  wire weft_clock{};", clock);
      line("  wire [63:0] weft_edge{};", clock);
      line("  weft_clock #(64'd{1}, 64'd{2}) weft_clocking{0} (weft_clock{0}, weft_edge{0});",
           clock, count_of(kSecond) / common, hertz / common);
      drive({rtl_.clock_pin(clock), 0, 1}, fmt::format("weft_clock{}", clock));
    }
    line("  logic weft_runs = 0, weft_is_past = 0;");
    line("  initial #(64'd{}) weft_runs = 1;", count_of(log_.reset_end_ps()) + 1);
    for (const Pin& reset : rtl_.resets())
      drive({reset, 0, 1}, fmt::format("{{{}{{weft_runs}}}}", reset.width()));
  }

  void add_stimulus(const VectorLog::Stimulus& stimulus) {
    const std::string name = "weft_" + stimulus.name;
    const auto padded_bits = [](const PinField& field) { return (field.width() + 3) / 4 * 4; };
    int bits = 0;
    for (const PinField& field : stimulus.fields) bits += padded_bits(field);
    const std::string setting = fmt::format(R"(#("{}{}.hex", {}))", prefix_, stimulus.name, bits);
    line("\n  wire [{}:0] {};", bits - 1, name);
    if (const AxisPins* pins = stimulus.handshake) {
      line("  wire {0}_valid, {0}_done;", name);
      line(
          "  weft_beats {0} {1}_source (weft_clock{2}, weft_edge{2}, {3}, {1}_valid, {1}, "
          "{1}_done);",
          setting, name, stimulus.clock, sense_of(pins->ready, "1'b1"));
      drive(pins->valid, name + "_valid");
      inputs_.push_back(stimulus.name);
    } else {
      line("  weft_levels {} {}_source (weft_edge{}, {});", setting, name, stimulus.clock, name);
    }
    // After the recording ends, `tready` stays high so that the design can drain.
    const bool is_ready = stimulus.name.find("ready") == 0;
    for (const PinField& field : stimulus.fields) {
      bits -= padded_bits(field);
      const std::string value = fmt::format("{}[{}+:{}]", name, bits, field.width());
      drive(field, is_ready ? fmt::format("({} || weft_is_past)", value) : value);
    }
  }

  void add_constants() {
    line("");
    for (const Pin& pin : rtl_.own_pins()) {
      if (pin.is_input() && driven_.count(pin.name()) == 0)
        line("  assign {} = {}'h{};", pin.name(), pin.width(), pin.text().substr(2));
    }
  }

  void add_check(const VectorLog::Expected& output) {
    const std::string name = "weft_" + output.name;
    const std::string setting = fmt::format(R"("{}{}.hex", {}, {})", prefix_, output.name,
                                            output.frames, count_of(output.bytes));
    const std::string timing =
        fmt::format("weft_clock{0}, weft_edge{0}, weft_runs", output.pins->clock);
    line("\n  wire {}_done;", name);
    if (const AxisPins* pins = output.pins->axis()) {
      line("  weft_axis_check #({}, {}) {} ({},\n      {}, {}, {}, {}, {}, {}, {}_done);", setting,
           pins->data.width() / 8, name, timing, sense_of(pins->valid),
           sense_of(pins->ready, "1'b1"), sense_of(pins->data), sense_of(pins->keep, "1'b1"),
           sense_of(pins->last), sense_of(pins->is_bad, "1'b0"), name);
    } else {
      line("  weft_xgmii_check #({}) {} ({},\n      {}, {}, {}_done);", setting, name, timing,
           sense_of(output.pins->xgmii()->control), sense_of(output.pins->data()), name);
    }
    outputs_.push_back(output.name);
  }

  /// Adds the final checks. Unless the design failed, its inputs are not checked, since the run may
  /// have ended with frames still going in.
  void add_verdict(std::int64_t patience_cycles) {
    std::vector<std::string> done_wires{"1'b1"};
    if (!rtl_.has_failed() || log_.is_full()) inputs_.clear();
    for (const auto* streams : {&inputs_, &outputs_}) {
      for (const std::string& stream : *streams) done_wires.push_back("weft_" + stream + "_done");
    }
    line("\n  wire weft_is_done = &{{{}}};", fmt::join(done_wires, ", "));
    line("  initial begin");
    line("    #(64'd{}) weft_is_past = 1;", count_of(log_.end_ps()) + 1);
    line(
        "    for (longint cycle = 0; cycle < 64'd{} && !weft_is_done; cycle++) @(negedge "
        "weft_clock0);",
        patience_cycles);
    const auto require = [&](const std::string& stream, const char* verb) {
      line(R"(    if (!weft_{0}_done) $fatal(1, "{1}{0}.hex: the design has not {2} all of it");)",
           stream, prefix_, verb);
    };
    for (const std::string& stream : inputs_) require(stream, "taken");
    for (const std::string& stream : outputs_) require(stream, "sent");
    line(R"(    $display("weft_replay: passed");)");
    line("    $finish;\n  end");
  }

  const VectorLog& log_;
  const RtlInstance& rtl_;
  std::string prefix_;
  std::string text_;
  std::set<std::string> driven_;
  std::vector<std::string> inputs_;  ///< the input streams that have a handshake
  std::vector<std::string> outputs_;
};

}  // namespace

std::map<std::string, std::string> replay_files(const VectorLog& log, const std::string& prefix,
                                                std::int64_t patience_cycles) {
  std::map<std::string, std::string> files{
      {prefix + "replay.sv", BenchWriter(log, prefix).write(patience_cycles)}};
  for (const VectorLog::Stimulus& stimulus : log.stimuli())
    files[prefix + stimulus.name + ".hex"] = stimulus.text;
  for (const auto& [port, output] : log.expected())
    files[prefix + output.name + ".hex"] = output.text;
  return files;
}

}  // namespace weft
