#pragma once

#include <functional>

#include <weft/transport/work_request.hpp>

namespace weft {

/// Moves payload to and from a memory whose timing is its own. `done` is called from an event.
class DmaPort {
 public:
  virtual ~DmaPort() = default;
  virtual void fetch(const Segments& from, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;
  virtual void store(const Segments& to, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;

  /// Asked from within `done`: true if the memory refused some of that transfer.
  virtual bool was_refused() const { return false; }
};

}  // namespace weft
