#pragma once

#include <functional>

#include <weft/transport/work_request.hpp>

namespace weft {

/// Moves payload to and from a memory model that has its own timing. The implementation calls
/// `done` from an event when a transfer has ended.
class DmaPort {
 public:
  virtual ~DmaPort() = default;
  virtual void fetch(const Segments& from, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;
  virtual void store(const Segments& to, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;

  /// Returns true if the memory refused part of the transfer. Call it only from within `done`.
  virtual bool was_refused() const { return false; }
};

}  // namespace weft
