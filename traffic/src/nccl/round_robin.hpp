#pragma once

#include <cstdint>
#include <vector>

namespace weft::nccl {

/// An engine, a link or a proxy, whose users each take one slice through it in a round.
class RoundRobin {
 public:
  struct User {
    std::int64_t stage;  ///< users of one stage keep step with each other
    double start_ps;     ///< when it has its first slice
    double slices;
    double each_ps;   ///< that one takes here
    double least_ps;  ///< from one to the next
    double after_ps;  ///< from its last until the call can end
  };

  /// Of a stage's first and last slices, for those of other stages.
  struct Waits {
    double first_ps = 0;
    double last_ps = 0;
  };

  void add(const User& user);
  double busy_ps() const { return busy_ps_; }
  /// Once all have been added. Returns the earliest that the call can end.
  double solve();
  /// None until it has been solved, and none while it has time to spare.
  Waits waits_of(std::int64_t stage) const;

 private:
  struct Stage : User {
    double done = 0;  ///< of its slices
    Waits waits{};
  };

  std::vector<Stage> stages_;
  double busy_ps_ = 0;
};

}  // namespace weft::nccl
