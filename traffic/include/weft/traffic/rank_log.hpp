#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// One bar of a timeline: something that takes a stretch of time. Its strings may hold any bytes.
struct TimelineSlice {
  /// A name and a value to show with the slice.
  using Detail = std::pair<const char*, std::variant<std::int64_t, double, std::string>>;

  /// The row of the timeline, such as "compute". The slices of a track may overlap.
  std::string track;
  std::string name;
  std::vector<Detail> details{};
};

/// Receives what one rank of a job does, as it happens. It is called on the thread of the rank's
/// host.
class RankLog {
 public:
  /// Identifies a slice among those of the rank that are in progress.
  using Key = std::uint64_t;

  virtual void begin(Key key, TimelineSlice slice, Picoseconds now) = 0;
  virtual void end(Key key, Picoseconds now) = 0;

 protected:
  ~RankLog() = default;
};

/// Returns the log for a rank, or null if that rank is not to be logged. The log lasts for the
/// whole run.
using RankLogOpener = std::function<RankLog*(std::int64_t rank, HostId host)>;

}  // namespace weft
