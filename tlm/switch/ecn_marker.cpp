#include <cmath>

#include <fmt/core.h>

#include <weft/base/settings.hpp>
#include <weft/link/framing.hpp>
#include <weft/switch/ecn_marker.hpp>

namespace weft {
namespace {

const FlagParameter kEnabled =
    declare("switch.ecn.enabled", "true", "Marks data packets as they leave a long queue.")
        .default_when("fabric.protocol", "infiniband", "false");

const SizeParameter kMin =
    declare("switch.ecn.kmin", "400KB", "The queue above which marking starts.")
        .between("0B", "1TiB")
        .when("switch.ecn.enabled", {"true"});

const SizeParameter kMax =
    declare("switch.ecn.kmax", "1600KB", "The queue above which every packet is marked.")
        .between("0B", "1TiB")
        .when("switch.ecn.enabled", {"true"});

const RealParameter kPmax = declare("switch.ecn.pmax", "0.2", "The chance of a mark at `kmax`.")
                                .between("0", "1")
                                .when("switch.ecn.enabled", {"true"});

}  // namespace

std::optional<EcnConfig> EcnConfig::from(const Settings& settings) {
  if (!settings.get(kEnabled)) return std::nullopt;
  if (read_protocol(settings) != Protocol::kRoce) {
    throw settings.error(kEnabled, {"ECN marks IP packets, which InfiniBand does not carry",
                                    "remove the key, or set fabric.protocol = \"roce\""});
  }
  const EcnConfig config{settings.get(kMin), settings.get(kMax), settings.get(kPmax)};
  if (config.kmin_bytes > config.kmax_bytes) {
    throw settings.error(
        settings.is_given("switch.ecn.kmin") ? kMin : kMax,
        {fmt::format("kmin ({}) is above kmax ({})", settings.text(kMin), settings.text(kMax)),
         "lower kmin or raise kmax"});
  }
  return config;
}

EcnMarker::EcnMarker(const EcnConfig& config, std::uint32_t seed)
    : kmin_bytes_(config.kmin_bytes),
      kmax_bytes_(config.kmax_bytes),
      pmax_(std::llround(config.pmax * 65'536)),
      lfsr_(seed == 0 ? 1 : seed) {}

bool EcnMarker::should_mark(Bytes queue_bytes) {
  // Xorshift is a maximal-length LFSR that renews the whole word at each step.
  lfsr_ ^= lfsr_ << 13;
  lfsr_ ^= lfsr_ >> 17;
  lfsr_ ^= lfsr_ << 5;
  if (queue_bytes <= kmin_bytes_) return false;
  if (queue_bytes > kmax_bytes_) return true;
  const std::int64_t draw = lfsr_ >> 16;
  return draw * (kmax_bytes_ - kmin_bytes_) < pmax_ * (queue_bytes - kmin_bytes_);
}

}  // namespace weft
