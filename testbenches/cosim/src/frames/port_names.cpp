#include "port_names.hpp"

#include <algorithm>
#include <cstring>
#include <regex>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

// The first or second group of a clock's name says which streams the clock belongs to. A reset is
// active low if any group of its name matches some text.
const char* const kClockName =
    "(?:(.*)_)?(?:a?clk|clock)|(?:a?clk|clock)_(?!.*(?:en|enable|sel|div|ok)$)(.*)";
const char* const kResetName =
    "(?:.*_)?(n?)[as]?(?:rst|reset)(_?ni?|_b|_l)?|[as]?(?:rst|reset)(_?n)?_(?:.*?)(_ni?)?";
const char* const kXgmiiData = R"((.*(?:rx|tx))d(\[\d+\])?)";
const char* const kAxisValid = R"((.*)tvalid(\[\d+\])?)";
const char* const kUsualAxisPrefix = R"([sm]_?\d*_axis(_?\d+)?_)";

std::string plain_name(const std::string& name) {
  return std::regex_replace(lowercase(name), std::regex(R"(^[io]_|_[io](?=$|\[))"), "");
}

ValueError misfit(const RtlInstance& rtl, const std::string& fact, const std::string& remedy) {
  return {rtl.design().module + " " + fact, remedy};
}

}  // namespace

PortNames::PortNames(RtlInstance& rtl, const RtlTable& table) : rtl_(rtl) {
  const std::vector<std::string> held = table.settings().names_in(table.key("inputs"));
  for (const Pin& pin : rtl.own_pins()) {
    if (std::count(held.begin(), held.end(), lowercase(pin.name())) == 0)
      pins_.push_back({plain_name(pin.name()), pin, ""});
  }
  for (const auto& [alias, written] : rtl.design().aliases) {
    const bool inverts = written.front() == '!';
    const std::string own = written.substr(inverts ? 1 : 0);
    const auto is_meant = [&](const Pin& pin) { return pin.name() == own; };
    if (std::none_of(rtl.own_pins().begin(), rtl.own_pins().end(), is_meant))
      throw misfit(rtl, "has no port " + own, "correct the PORTS in CMake");
    for (Named& named : pins_) {
      if (is_meant(named.pin))
        named = {plain_name(alias), inverts ? named.pin.inverted() : named.pin, alias};
    }
  }
  std::stable_sort(pins_.begin(), pins_.end(), [](const Named& a, const Named& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
}

void PortNames::bind_clocks_and_resets(Hertz frequency) {
  const std::regex clock_name(kClockName);
  const std::regex reset_name(kResetName);
  std::vector<const Named*> clocks;
  for (const Named& named : pins_) {
    std::smatch parts;
    if (!named.pin.is_input() || named.pin.width() != 1) continue;
    if (std::regex_match(named.name, parts, clock_name)) {
      const bool is_main = parts.length(1) + parts.length(2) == 0;
      clocks.insert(is_main ? clocks.begin() : clocks.end(), &named);
    } else if (std::regex_match(named.name, parts, reset_name)) {
      const bool is_active_low = std::any_of(parts.begin() + 1, parts.end(),
                                             [](const auto& part) { return part.length() > 0; });
      rtl_.set_reset(is_active_low ? take(named) : take(named).inverted());
    }
  }
  if (clocks.empty())
    throw misfit(rtl_, "has no port clk", "give its name under PORTS in CMake, as clk=NAME");
  for (const Named* clock : clocks) rtl_.set_clock(take(*clock), frequency);
}

bool PortNames::has_xgmii() const {
  const std::regex data_name(kXgmiiData);
  return std::any_of(pins_.begin(), pins_.end(), [&](const Named& named) {
    std::smatch parts;
    return std::regex_match(named.name, parts, data_name) &&
           find(parts.str(1) + "c" + parts.str(2)) != nullptr;
  });
}

std::vector<StreamPins> PortNames::bind_xgmii(Pin::Direction direction) {
  const std::regex data_name(kXgmiiData);
  std::vector<StreamPins> streams;
  for (const Named& named : pins_) {
    std::smatch parts;
    if (named.pin.is_input() != (direction == Pin::kInput) ||
        !std::regex_match(named.name, parts, data_name))
      continue;
    const auto control = bind(parts.str(1) + "c" + parts.str(2), direction);
    if (!control) continue;
    const Pin data = take(named);
    const int count = control->width() / XgmiiPins::kBytes;
    if (count == 0 || data.width() != 64 * count || data.width() != 8 * control->width() ||
        data.is_inverted()) {
      throw misfit(rtl_,
                   fmt::format("has {} bits in {} and {} in {}", data.width(), data.name(),
                               control->width(), control->name()),
                   "XGMII must have 64 and 8 for each port, not inverted");
    }
    for (int index = 0; index < count; ++index) {
      streams.push_back({XgmiiPins{{data, index, count}, {*control, index, count}},
                         clock_of(parts.str(1), direction)});
    }
  }
  return streams;
}

std::vector<StreamPins> PortNames::bind_axis(Pin::Direction direction) {
  const std::regex valid_name(kAxisValid);
  const std::regex usual_prefix(kUsualAxisPrefix);
  std::vector<StreamPins> streams;
  for (const bool takes_any : {false, true}) {
    for (const Named& named : pins_) {
      std::smatch parts;
      if (named.pin.is_input() == (direction == Pin::kInput) &&
          std::regex_match(named.name, parts, valid_name) &&
          (takes_any || std::regex_match(parts.str(1), usual_prefix)))
        add_axis(parts.str(1), parts.str(2), direction, streams);
    }
    if (!streams.empty()) break;
  }
  return streams;
}

std::optional<Pin> PortNames::bind(const std::string& name, Pin::Direction direction) {
  const Named* named = find(name);
  if (named == nullptr) return std::nullopt;
  if (named->pin.is_input() == (direction == Pin::kInput)) return take(*named);
  throw misfit(rtl_,
               fmt::format("has {} as an {}, so it cannot be {}", named->pin.name(),
                           named->pin.is_input() ? "input" : "output", name),
               "correct the port, or the PORTS in CMake");
}

std::optional<std::string> PortNames::prefix_of_input(const std::string& ending) const {
  for (const Named& named : pins_) {
    const std::size_t length = named.name.size() - std::min(named.name.size(), ending.size());
    if (named.pin.is_input() && named.name.substr(length) == ending)
      return named.name.substr(0, length);
  }
  return std::nullopt;
}

const PortNames::Named* PortNames::find(const std::string& name) const {
  const auto found = std::find_if(pins_.begin(), pins_.end(),
                                  [&](const Named& named) { return named.name == name; });
  return found == pins_.end() ? nullptr : &*found;
}

Pin PortNames::take(const Named& named) {
  rtl_.note_asked_for(named.alias.empty() ? named.name : named.alias);
  if (named.pin.is_input()) {
    rtl_.note_driven(named.pin);
    named.pin.set(0);
  }
  return named.pin;
}

/// Binds the streams on one set of pins. Several ports may share the pins; `tvalid` has one bit per
/// port.
void PortNames::add_axis(const std::string& prefix, const std::string& element,
                         Pin::Direction direction, std::vector<StreamPins>& streams) {
  const auto name_of = [&](const char* signal) { return prefix + signal + element; };
  const int count = find(name_of("tvalid"))->pin.width();
  for (int index = 0; index < count; ++index) {
    const auto optional = [&](const char* signal, int bits = 0) -> std::optional<PinField> {
      const bool is_against = signal == std::string("tready");
      const auto pin = bind(name_of(signal),
                            (direction == Pin::kInput) != is_against ? Pin::kInput : Pin::kOutput);
      if (!pin) return std::nullopt;
      if (pin->width() % count == 0 && (bits == 0 || pin->width() == bits * count))
        return PinField(*pin, index, count);
      throw misfit(rtl_, fmt::format("has {} in {}", counted(pin->width(), "bit"), pin->name()),
                   bits == 0 ? fmt::format("it must be {} equal fields", count)
                             : fmt::format("it must have {}", bits * count));
    };
    const auto required = [&](const char* signal, int bits = 0) {
      if (const auto field = optional(signal, bits)) return *field;
      const std::string name = name_of(signal);
      throw misfit(rtl_, "has no port " + name,
                   fmt::format("add it, or give its name under PORTS in CMake, as {}=NAME", name));
    };
    AxisPins pins{required("tvalid"), required("tdata"), required("tlast", 1),
                  optional("tready", 1)};
    if (pins.data.width() % 8 != 0 || pins.data.pin().is_inverted())
      throw misfit(rtl_, fmt::format("has {} bits in {}", pins.data.width(), pins.data.name()),
                   "it must be whole bytes, not inverted");
    const int bytes = pins.data.width() / 8;
    pins.keep = bytes == 1 ? optional("tkeep", 1) : required("tkeep", bytes);
    pins.strobe = optional("tstrb", bytes);
    pins.destination = optional("tdest");
    if (const Named* user = find(name_of("tuser")); user != nullptr && user->pin.width() == count)
      pins.is_bad = optional("tuser");
    streams.push_back({pins, clock_of(prefix, direction)});
  }
}

/// A clock fits a stream if the stream's name has all the other words of the clock's name. The
/// clock with the most such words wins: `rx_clk` for `xgmii_rx`, and `s_axis_aclk` for `s_axis`. A
/// FIFO's `wr_clk` fits its input.
std::size_t PortNames::clock_of(const std::string& stream, Pin::Direction direction) const {
  const std::regex clock_name(kClockName);
  const std::vector<std::string> words =
      split(stream + (direction == Pin::kInput ? "_in_w_wr_write" : "_out_r_rd_read"), '_');
  std::optional<std::size_t> best;
  std::size_t max_words = 0;
  for (const Named& named : pins_) {
    std::smatch parts;
    const auto place = rtl_.find_clock(named.pin.name());
    if (!place || !std::regex_match(named.name, parts, clock_name)) continue;
    const std::string stem = parts.str(1) + parts.str(2);
    const std::vector<std::string> own =
        stem.empty() ? std::vector<std::string>() : split(stem, '_');
    const bool fits = std::all_of(own.begin(), own.end(), [&](const std::string& word) {
      return std::count(words.begin(), words.end(), word) != 0;
    });
    if (!fits || (best && own.size() <= max_words)) continue;
    best = place;
    max_words = own.size();
  }
  for (std::size_t clock = 1; !best && clock < rtl_.clock_count(); ++clock) {
    if (rtl_.frequency(clock) == rtl_.frequency()) continue;
    throw misfit(
        rtl_, fmt::format("has clocks of different frequencies, and none is named for {}*", stream),
        fmt::format("give that stream's clock under PORTS in CMake, as {}{}clk=NAME", stream,
                    stream.empty() || stream.back() == '_' ? "" : "_"));
  }
  return best.value_or(0);
}

}  // namespace weft
