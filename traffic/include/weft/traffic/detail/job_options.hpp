#pragma once

#include <set>

#include <weft/traffic/collective.hpp>
#include <weft/traffic/detail/phases.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// The values of `traffic.NAME.pattern` that call one collective, followed by `others`.
std::vector<std::string> collective_patterns_and(const std::vector<std::string>& others);

/// Declares a key that applies to every traffic that is a job: a collective, `training`, `llm`, or
/// a `file` of collectives.
Declaration job_key(const std::string& name, const std::string& default_text,
                    const std::string& description);

/// The hosts that `traffic.NAME.ranks` names, in order of rank. Throws InputError.
std::vector<HostId> read_ranks(const SourceContext& context);

/// What a traffic table says about how its collectives are done.
struct JobOptions {
  /// Throws InputError.
  explicit JobOptions(const SourceContext& context);

  /// Keeps only the first `count` ranks. Throws ValueError if a straggler is among the ranks that
  /// are dropped.
  void keep_ranks(Rank count);

  Picoseconds delay_of(Rank rank) const {
    return stragglers.count(rank) != 0 ? straggler_delay_ps : 0;
  }

  std::vector<HostId> hosts;
  std::string library;
  std::string algorithm;
  std::string fallback;
  bool waits_for_trees;
  Reduction reduction;
  std::optional<std::int64_t> channels;
  std::set<Rank> stragglers;
  Picoseconds straggler_delay_ps;
};

}  // namespace weft
