#pragma once

// The register map of rtl_model/sv/shared_buffer_switch.sv, which
// docs/internals/rtl_ethernet_switch.md describes.

#include <cstdint>

namespace weft::shared_buffer {

enum class Page : std::uint8_t {
  kSwitch,
  kPorts,
  // These are indexed by input account or output queue: 8 x port + priority.
  kIngressThresholds,
  kReserves,
  kHeadroom,
  kResumeOffsets,
  kEgressThresholds,
  kKmin,
  kKmax,
  kSlopes,
  kSchedule,
  // These four are read-only.
  kStatus,
  kArrivals,    ///< by 8 x port + verdict
  kDepartures,  ///< by 2 x port; add 1 for marked packets
  kPauses,      ///< by 2 x port for PFC frames received; add 1 for those sent
  kRoutes = 16,
};

enum SwitchWord : std::uint8_t {
  kEnable,
  kSeed,
  kFirstAddress,
  kRouteCount,
  kPolicy,
  kLevelShift,
  kTopLevel,
  kSharedCells,
  kHeadroomCells,
  kTrimmedCells,
  kTrimmedBytes,
  kPauseQuanta,
  kMacAddressLow,
  kMacAddressHigh,
};

enum PortWord : std::uint8_t {
  kPauseQuantum,
  kRefreshCycles,
  kLookaheadBytes,
  kTrimmedDscp,
  kPortWords,
};

enum StatusWord : std::uint8_t { kHeldCells, kPeakCells, kPeakHeadroom };

enum Policy : std::uint8_t { kEcmp, kSpray, kAdaptive };

constexpr int kPriorities = 8;

constexpr std::uint64_t address_of(Page page, std::uint64_t index) {
  return (static_cast<std::uint64_t>(page) * 256 + index) * 4;
}

/// `alpha_code` is 8 + log2(alpha), or 0 for none.
constexpr std::uint64_t threshold_word(std::uint64_t limit_cells, std::uint64_t alpha_code,
                                       bool flag) {
  return limit_cells | alpha_code << 24 | (flag ? 1U << 28 : 0U);
}

constexpr std::uint64_t schedule_word(std::uint64_t outranked_by, std::uint64_t quantum_bytes) {
  return outranked_by << 24 | quantum_bytes;
}

}  // namespace weft::shared_buffer
