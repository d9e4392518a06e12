#pragma once

#include <optional>

#include <weft/cosim/switch_driver.hpp>
#include <weft/link/link_config.hpp>

#include "rtl_table.hpp"

namespace weft {

/// What a design may do to frames without failing the run.
struct Allowances {
  bool loss = false;
  bool repeat = false;
  bool change = false;
  bool reorder = false;
  bool flooding = false;
};

/// The keys of a table whose design takes whole frames.
struct FrameOptions {
  enum class PfcOwner : std::uint8_t { kAuto, kTransactor, kDesign };

  /// Throws InputError.
  static FrameOptions from(const RtlTable& table);
  /// Throws InputError if the table changes one of these keys. Call it for a design that takes no
  /// frames.
  static void refuse_in(const RtlTable& table);

  /// Returns how many bytes of one lane a port queues before it pauses its peer.
  Bytes queue_bytes(const Framing& framing, const PortConfig& port) const;
  bool uses_registers() const { return driver || !register_writes.empty() || !counters.empty(); }

  Allowances allowed{};
  std::int64_t patience_cycles = 0;
  bool stores_input = false;
  bool stores_output = false;
  bool writes_vectors = false;
  PfcOwner pfc_owner = PfcOwner::kAuto;
  std::optional<Bytes> given_queue_bytes{};
  std::optional<Picoseconds> given_pause_response_ps{};
  std::optional<std::string> driver{};  ///< its name in SwitchDrivers
  // From the table's keys. They come after the driver's writes and counters.
  std::vector<RegisterWrite> register_writes{};
  std::vector<CounterRegister> counters{};
};

/// Returns the headroom that a transactor's port needs above its queue, to lose no packet.
Bytes transactor_headroom_bytes(const Framing& framing, PortConfig port);

}  // namespace weft
