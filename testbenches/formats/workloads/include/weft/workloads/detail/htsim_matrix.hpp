#pragma once

#include <map>

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// An htsim connection matrix: flows that start at a time or on a trigger, and that may fire
/// triggers when they finish.
struct HtsimMatrix {
  /// One flow. A trigger id of 0 means no trigger.
  struct Connection {
    Message message;
    std::int64_t trigger = 0;
    std::int64_t send_done_trigger = 0;
    std::int64_t recv_done_trigger = 0;
    int line = 0;
  };

  struct Trigger {
    /// True for a `multishot`, which starts one target per firing. Others start all, once.
    bool starts_one = false;
    std::int64_t count = 1;  ///< how many firings it takes to start the targets
    std::vector<std::size_t> targets{};
  };

  /// A link that is down for the whole run. It joins a switch of a fat tree's middle tier to a
  /// core.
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

/// Reads a matrix. `rows` must be at the first row, and each flow starts as a copy of `prototype`.
/// htsim's programs disagree on the unit of `start`, so any start other than 0 needs
/// `start_unit_ps`. Throws InputError.
HtsimMatrix read_htsim_matrix(RowReader& rows, std::optional<Picoseconds> start_unit_ps,
                              const Message& prototype, const TrafficContext& fabric);

/// Makes a source that runs a matrix. Throws InputError if some flow could never start.
std::unique_ptr<Source> make_htsim_source(HtsimMatrix matrix);

/// Returns the failures of a source that was made from a matrix. Any other source has none.
std::vector<HtsimMatrix::Failure> htsim_failures_of(const Source& source);

}  // namespace weft
