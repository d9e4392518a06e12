// The keys that describe a cable: its rate, its delay and its loss.

#include <cmath>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>

namespace weft {
namespace {

const RateParameter kRate =
    declare("link.rate", "400Gbps",
            "A link's data rate after line coding, or the name of a four-lane InfiniBand rate from "
            "`SDR` to `XDR`. `file` uses the rate that a topology file lists for each link; if it "
            "lists none, the rate is 400Gbps, or 100Gbps on Omni-Path.")
        .between("1Mbps", "6.4Tbps")
        .or_word("file")
        .default_when("fabric.topology", "file", "file")
        .default_when(fabric_is_omni_path(), "100Gbps");

const DurationParameter kDelay =
    declare("link.delay", "auto", "One-way delay of a cable. `auto` takes it from the length.")
        .between("0ns", "1s")
        .or_word("auto")
        .rival("link.length");

const LengthParameter kLength =
    declare("link.length", "5m",
            "The length of a cable, in which signals travel at 198,000 km/s. `file` uses the delay "
            "that a topology file lists for each link, or 5m if it lists none.")
        .between("0m", "40000km")
        .or_word("file")
        .default_when("fabric.topology", "file", "file")
        .when("link.delay", {"auto"})
        .rival("link.delay");

const DurationParameter kPhyLatency =
    declare("link.phy_latency", "0ns",
            "The latency of coding, error correction and optics in each direction, in addition to "
            "the devices' own latency.")
        .between("0ns", "1s");

const RealParameter kLoss =
    declare("link.loss", "0",
            "The probability that a link corrupts a frame, whether data or control. It adds to a "
            "topology file's error rates. Omni-Path's links replay corrupted data.")
        .between("0", "0.99");

constexpr double kSignalMetresPerSecond = 1.98e8;
constexpr double kUnlistedMetres = 5;
constexpr BitsPerSecond kUnlistedRate = 400 * kGbps;
constexpr BitsPerSecond kOmniPathRate = 100 * kGbps;

}  // namespace

Cable Cable::from(const Settings& settings, std::optional<BitsPerSecond> listed_rate,
                  std::optional<Picoseconds> listed_delay_ps) {
  const auto metres = settings.find(kLength);
  const Picoseconds length_ps =
      metres ? delay_of(*metres) : listed_delay_ps.value_or(delay_of(kUnlistedMetres));
  const BitsPerSecond rate = settings.find(kRate).value_or(
      listed_rate.value_or(FlitFormat::from(settings) ? kOmniPathRate : kUnlistedRate));
  return {data_rate(settings, kRate.declaration().key, rate),
          settings.find(kDelay).value_or(length_ps)};
}

BitsPerSecond Cable::data_rate(const Settings& settings, const std::string& key,
                               BitsPerSecond rate) {
  const std::optional<FlitFormat> flits = FlitFormat::from(settings);
  if (!flits) return rate;
  if (const std::string text = settings.text(key); is_infiniband_rate_name(text)) {
    throw settings.error(key, {text + " is a speed of InfiniBand, not of Omni-Path",
                               R"(give a rate, as in "100Gbps")"});
  }
  return flits->data_rate(rate);
}

Picoseconds Cable::delay_of(double metres) {
  return std::llround(metres / kSignalMetresPerSecond * kSecond);
}

Cable Cable::added_by(const Settings& settings) {
  return {0, settings.get(kPhyLatency), settings.get(kLoss)};
}

}  // namespace weft
