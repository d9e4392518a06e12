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

  void add(const User& user);
  double busy_ps() const { return busy_ps_; }
  /// The earliest that the call can end.
  double end_ps() const;

 private:
  std::vector<User> stages_;
  double busy_ps_ = 0;
};

}  // namespace weft::nccl
