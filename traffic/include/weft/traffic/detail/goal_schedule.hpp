#pragma once

#include <weft/base/detail/text_file.hpp>
#include <weft/traffic/detail/message_matcher.hpp>
#include <weft/traffic/detail/phases.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// A schedule in GOAL, the language of LogGOPSim. It says what each rank sends, receives and
/// computes, and which operations wait for which.
struct GoalSchedule {
  static constexpr std::int64_t kAny = MessageMatcher::kAny;

  struct Operation {
    enum class Kind : std::uint8_t { kSend, kReceive, kCompute };

    Kind kind = Kind::kSend;
    Rank rank = 0;
    std::int64_t amount = 0;  ///< bytes or nanoseconds
    Rank peer = 0;
    std::int64_t tag = 0;
    std::int64_t cpu = 0;
    std::optional<std::int64_t> nic{};
    int line = 0;
    std::int64_t prerequisites = 0;
    std::vector<std::size_t> after_start{};
    std::vector<std::size_t> after_end{};
  };

  std::string name;
  Rank ranks = 0;
  std::vector<Operation> operations{};
  std::int64_t nics = 1;  ///< the number of adapters per rank; each adapter is a host
};

/// Reads a schedule. Throws InputError.
GoalSchedule read_goal(RowReader rows, Rank max_hosts);

/// Makes a source that runs a schedule. Each rank takes the next `nics` of the hosts. Throws
/// InputError if the fabric cannot carry the schedule's messages.
std::unique_ptr<Source> make_goal_source(const SourceContext& context, GoalSchedule schedule,
                                         std::vector<HostId> hosts);

}  // namespace weft
