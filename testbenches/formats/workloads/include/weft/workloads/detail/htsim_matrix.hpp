#pragma once

#include <map>

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// An htsim connection matrix: flows that start at a time or on a trigger, and that may set off
/// triggers as they finish.
struct HtsimMatrix {
  /// Ids are never 0, so that stands for none.
  struct Connection {
    Message message;
    std::int64_t trigger = 0;
    std::int64_t send_done_trigger = 0;
    std::int64_t recv_done_trigger = 0;
    int line = 0;
  };

  struct Trigger {
    bool starts_one = false;  ///< each time, as a `multishot` does; otherwise all, once
    std::int64_t count = 1;   ///< how often it must be set off first
    std::vector<std::size_t> targets{};
  };

  /// A link that is down throughout: one from a switch of a fat tree's middle tier to a core.
  struct Failure {
    std::int64_t spine = 0;
    std::int64_t uplink = 0;
    Origin origin;
  };

  std::string name;
  std::vector<Connection> connections{};
  std::map<std::int64_t, Trigger> triggers{};
  std::vector<Failure> failures{};
  bool has_priorities = false;
};

/// Begins on the file's first row, and makes copies of the prototype. htsim's programs disagree on
/// the unit of `start`, so any start but 0 needs `start_unit_ps`. Throws InputError.
HtsimMatrix read_htsim_matrix(RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                              const Message& prototype, const TrafficContext& fabric);

/// Throws InputError if some flow could never start.
std::unique_ptr<Source> make_htsim_source(HtsimMatrix matrix);

/// Those of a source that was made from a matrix; none for any other.
std::vector<HtsimMatrix::Failure> htsim_failures_of(const Source& source);

}  // namespace weft
