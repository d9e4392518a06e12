#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/study_json.hpp>
#include <weft/zoom/zoom_report.hpp>

namespace weft {
namespace {

std::string exact_us(Picoseconds time) { return fmt::format("{}us", ratio(time, kMicrosecond)); }

std::string why_then(const Zoom::Request& request, const Zoom::Outcome& outcome) {
  const ContendedMoment& moment = *outcome.moment;
  const std::string peak = exact_us(moment.peak_ps / kNanosecond * kNanosecond);
  if (moment.backlog_bytes > 0) {
    return fmt::format(
        "It has the worst moment of {}, at {}, when an output was offered {:.2f} times its rate.",
        outcome.device, peak, moment.overload);
  }
  if (!request.device)
    return fmt::format("No switch was overloaded. {} carried most, at {}.", outcome.device, peak);
  return fmt::format(
      "{} was not found overloaded, so it has the whole fabric's worst moment, at {}.",
      outcome.device, peak);
}

}  // namespace

Texts describe(const Zoom::Request& request, const Zoom::Outcome& outcome) {
  Texts lines{
      fmt::format("The stretch is from {} to {} of the flow-level run, and its time 0 is the "
                  "first of those.",
                  exact_us(outcome.from_ps), exact_us(outcome.to_ps))};
  if (outcome.moment) {
    lines.push_back(why_then(request, outcome));
  } else if (!request.device && !outcome.device.empty()) {
    lines.push_back("Its most contended switch is " + outcome.device + ".");
  }
  const std::string flows = counted(outcome.flows, "flow");
  lines.push_back(request.device
                      ? fmt::format("It keeps {} of {}: those through {}, and those that compete "
                                    "with them.",
                                    with_commas(outcome.kept_flows), flows, outcome.device)
                      : "It keeps all that is between adapters: " + flows + ".");
  if (outcome.kept_trees > 0) {
    lines.push_back(fmt::format("That counts {}, each as a `sharp` all-reduce of what it had left.",
                                counted(outcome.kept_trees, "aggregation tree")));
  }
  return lines;
}

Texts next_commands(const Zoom::Outcome& outcome, const std::string& path) {
  Texts commands{"weft run " + shell_word(path)};
  if (outcome.device.empty()) return commands;
  // With credits, no buffer size drops packets. A small buffer only lowers goodput.
  const bool has_credits = outcome.buffer_key.find(".credits.") != std::string::npos;
  commands.push_back(
      has_credits
          ? fmt::format("weft sweep {} --vary {}=8KiB,16KiB,32KiB --plot goodput_gbps --out sweep",
                        shell_word(path), outcome.buffer_key)
          : fmt::format("weft size {} --find {} --step 64KiB --set expect.watched.drops=0",
                        shell_word(path), outcome.buffer_key));
  return commands;
}

std::string zoom_json(const Zoom::Outcome& outcome, const std::string& path) {
  return json_document({{"scenario", path},
                        {"from_ns", json_number(in_ns(outcome.from_ps))},
                        {"to_ns", json_number(in_ns(outcome.to_ps))},
                        {"device", outcome.device.empty() ? Json() : Json(outcome.device)},
                        {"buffer_key", outcome.device.empty() ? Json() : Json(outcome.buffer_key)},
                        {"flows", outcome.flows},
                        {"kept_flows", outcome.kept_flows},
                        {"kept_trees", outcome.kept_trees}});
}

}  // namespace weft
