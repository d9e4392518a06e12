#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// Weft's own value of `link.retry_scheme`.
constexpr const char* kShippedRetry = "llr";

/// The keys of `link.replay`. ReplayLoop works out what is left to `auto`, for each port.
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
