#pragma once

#include <cstdint>
#include <vector>

namespace weft::nccl {

/// Times an engine, a link or a proxy that several users share. In each round, every user passes
/// one slice through it.
class RoundRobin {
 public:
  struct User {
    std::int64_t stage;  ///< users of one stage keep step with each other
    double start_ps;     ///< when the user has its first slice
    double slices;
    double each_ps;   ///< the time that one slice takes here
    double min_ps;    ///< the minimum time from one slice to the next
    double after_ps;  ///< the time from the last slice until the call can end
  };

  /// How long a stage's first slice and its last slice wait for the slices of other stages.
  struct Waits {
    double first_ps = 0;
    double last_ps = 0;
  };

  void add(const User& user);
  double busy_ps() const { return busy_ps_; }
  /// Returns the earliest time at which the call can end. Call it once all users have been added.
  double solve();
  /// The waits are 0 before `solve`, and also while the resource has time to spare.
  Waits waits_of(std::int64_t stage) const;

 private:
  struct Stage : User {
    double done = 0;  ///< how many of the stage's slices have passed
    Waits waits{};
  };

  std::vector<Stage> stages_;
  double busy_ps_ = 0;
};

}  // namespace weft::nccl
