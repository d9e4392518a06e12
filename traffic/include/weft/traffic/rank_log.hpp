#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// Something that takes a stretch of time, as a timeline shows it. Its texts may hold any bytes.
struct TimelineSlice {
  using Detail = std::pair<const char*, std::variant<std::int64_t, double, std::string>>;

  std::string track;  ///< such as "compute". Its slices may overlap
  std::string name;
  std::vector<Detail> details{};
};

/// Hears what one rank of a job does, as it happens, on the thread of the rank's host.
class RankLog {
 public:
  /// Tells apart the rank's slices that are in progress.
  using Key = std::uint64_t;

  virtual void begin(Key key, TimelineSlice slice, Picoseconds now) = 0;
  virtual void end(Key key, Picoseconds now) = 0;

 protected:
  ~RankLog() = default;
};

/// Gives the log of a rank, which lasts for the whole run, or null if none is wanted.
using RankLogOpener = std::function<RankLog*(std::int64_t rank, HostId host)>;

}  // namespace weft
