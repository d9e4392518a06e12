#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// The value of `link.retry_scheme` that selects Weft's own retry.
constexpr const char* kShippedRetry = "llr";

/// The values of the `link.replay` keys. A value that is `auto` is unset here, and ReplayLoop
/// computes it for each port.
struct ReplayConfig {
  std::optional<Bytes> buffer_bytes{};
  std::optional<std::int64_t> buffer_frames{};
  std::optional<Picoseconds> timeout_ps{};
  Bytes ack_spacing_bytes = 0;
  std::int64_t max_replays = 0;
  std::optional<Picoseconds> max_age_ps{};
  bool covers_pauses = false;

  static ReplayConfig from(const Settings& settings);
};

}  // namespace weft
