#include "infiniband_speed.hpp"

#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

namespace weft {
namespace {

constexpr int kUsualLanes = 4;

/// Each bit of the width mask with its number of lanes, the widest first.
constexpr std::array<std::pair<unsigned, int>, 5> kLanesOfBit{
    {{8, 12}, {4, 8}, {2, 4}, {16, 2}, {1, 1}}};

/// The speed for each bit of a mask: the three bits of `s=`, and then the four of `e=`.
constexpr std::array kSpeedOfBit{"SDR", "DDR", "QDR", "FDR", "EDR", "HDR", "NDR"};
constexpr unsigned kBaseSpeedBits = 3;
constexpr unsigned kQdrBit = 4;

/// Parses a number in decimal, or in hexadecimal after 0x.
unsigned parse_bounded(std::string_view text, const std::string& meaning, int min, int max) {
  const std::string digits(text);
  char* end = nullptr;
  const auto mask = std::strtoll(digits.c_str(), &end, starts_with(digits, "0x") ? 16 : 10);
  if (digits.empty() || *end != 0 || mask < min || mask > max) {
    throw ValueError(fmt::format("{} is not {}", excerpt(text), meaning),
                     fmt::format("use {} to {}", min, max));
  }
  return static_cast<unsigned>(mask);
}

/// ibsim's code reads a width as a mask, but its example file gives 1, 4 and 12 as numbers of
/// lanes. Both are accepted.
unsigned parse_width_mask(std::string_view text) {
  const unsigned mask = parse_bounded(text, "a width", 1, 31);
  for (const auto& [bit, lanes] : kLanesOfBit) {
    if ((mask == 4 || mask == 12) && static_cast<int>(mask) == lanes) return bit;
  }
  return mask;
}

/// Returns the bits that both ends allow. An end with no mask allows whatever the other end does.
unsigned common_bits(unsigned near, unsigned far, const std::string& noun) {
  if (near == 0 || far == 0) return near | far;
  if ((near & far) != 0) return near & far;
  throw ValueError(fmt::format("the link's two ends have no {} in common", noun),
                   "make the two agree");
}

int max_lanes_in(unsigned widths) {
  for (const auto& [bit, lanes] : kLanesOfBit) {
    if ((widths & bit) != 0) return lanes;
  }
  return kUsualLanes;
}

bool looks_like_speed(const std::string& word) {
  return word.find("dr") == 1 || starts_with(word, "??");
}

}  // namespace

void PortSpeed::read_name(std::string_view text) {
  if (!find_name(text)) unknown_name_ = text;
}

void PortSpeed::read_port_line(std::string_view rest) {
  // In a dump's comment, s=, w= and e= only repeat the name.
  const std::vector<std::string> sides = split(lowercase(rest.substr(0, rest.find('#'))), '=');
  for (std::size_t i = 0; i + 1 < sides.size(); ++i) {
    const std::string_view before = trim(sides[i]);
    const std::string_view option =
        before.substr(before.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
    const std::vector<std::string> after = split_words(sides[i + 1]);
    if (option.size() == 1) read_option(option.front(), after.empty() ? "" : after.front());
  }

  // The name follows a description in quotes, which may hold anything.
  const std::vector<std::string> pieces = split(rest, '"');
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if ((i % 2 == 0 || i + 1 == pieces.size()) && find_name(pieces[i])) return;
  }
  const std::vector<std::string> words = split_words(lowercase(pieces.back()));
  if (pieces.size() % 2 == 0 || words.size() < 3 || words[0] != "lid") return;
  if (starts_with(words[2], "??")) {
    unknown_name_ = words[2];
  } else if (words[2] != "lmc" && words[2].front() != '#' &&
             words[2].find('=') == std::string::npos) {
    throw ValueError(excerpt(words[2]) + " is not a width and speed", "write them as in 4xEDR");
  }
}

void PortSpeed::read_default(const std::string& name, std::string_view value) {
  if (name == "width" || name == "speed" || name == "extspeed") read_option(name.front(), value);
}

bool PortSpeed::contradicts(const PortSpeed& far) const {
  return named_rate_ && far.named_rate_ && named_rate_ != far.named_rate_;
}

bool PortSpeed::is_unknown_with(const PortSpeed& far) const {
  return !named_rate_ && !far.named_rate_ && !(unknown_name_.empty() && far.unknown_name_.empty());
}

std::optional<BitsPerSecond> PortSpeed::rate_with(const PortSpeed& far,
                                                  BitsPerSecond four_lane_rate) const {
  if (is_unknown_with(far)) {
    throw ValueError(excerpt(unknown_name_.empty() ? far.unknown_name_ : unknown_name_) +
                         " is not a rate that Weft knows",
                     "write the width and speed as in 4xEDR, or set link.rate for every link");
  }
  if (named_rate_ || far.named_rate_) return named_rate_ ? named_rate_ : far.named_rate_;
  const unsigned widths = common_bits(widths_, far.widths_, "width");
  const unsigned speeds = common_bits(speed_mask(), far.speed_mask(), "speed");
  if (widths == 0 && speeds == 0) return std::nullopt;
  for (unsigned bit = 0; bit < kSpeedOfBit.size(); ++bit) {
    if (speeds >> bit == 1) four_lane_rate = parse_rate(kSpeedOfBit.at(bit));
  }
  return scale(four_lane_rate, max_lanes_in(widths), kUsualLanes);
}

/// Reads the first width and speed in the text. Returns false if there is none.
bool PortSpeed::find_name(std::string_view text) {
  const std::vector<std::string> words = split_words(lowercase(text));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto x = word.find_first_not_of("0123456789");
    if (x == 0 || x > 2 || word[x] != 'x' || word.front() == '0') continue;
    std::string speed = word.substr(x + 1);
    if (speed.empty() && i + 1 < words.size() && looks_like_speed(words[i + 1]))
      speed = words[i + 1];
    if (speed.empty() || std::isdigit(static_cast<unsigned char>(speed.front())) != 0) continue;
    const unsigned lanes = parse_bounded(word.substr(0, x), "a width", 1, 12);
    try {
      named_rate_ = scale(parse_rate(speed), lanes, kUsualLanes);
    } catch (const ValueError&) {
      unknown_name_ = speed;  // the other end, or the scenario, may still give the rate
    }
    return true;
  }
  return false;
}

void PortSpeed::read_option(char option, std::string_view value) {
  if (option == 'w') widths_ = parse_width_mask(value);
  if (option == 'e') extended_speeds_ = parse_bounded(value, "a mask of extended speeds", 0, 15);
  if (option == 's') {
    speeds_ = parse_bounded(value, "a mask of speeds", 0, 7);
    if (speeds_ == 0) speeds_ = kQdrBit;  // as in ibsim
  }
}

unsigned PortSpeed::speed_mask() const { return speeds_ | extended_speeds_ << kBaseSpeedBits; }

}  // namespace weft
