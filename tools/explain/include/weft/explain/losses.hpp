#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include <weft/journeys/port_log.hpp>

namespace weft {

/// The kinds of cause to which `weft explain` attributes lost time.
enum class Cause : std::uint8_t {
  kQueueing,
  kPause,
  kCredits,
  kCongestionControl,
  kRepeats,
  kHost,
  kSwitch,
  kScheduler,
  kTransport,
  kReduction,
  kPath,
  kOther,
};

/// The name in the output, such as "congestion_control".
const char* name_of(Cause cause);

/// Why time was lost, and the device or port at which a change would help.
struct Reason {
  Reason(Cause its_cause, PortRef at, std::string_view text)
      : cause(its_cause), node(at.node), port(at.port), why(text) {}
  Reason(Cause its_cause, NodeId at, std::string_view text)
      : cause(its_cause), node(at), why(text) {}

  bool operator<(const Reason& other) const {
    return std::tie(cause, node, port, why, is_of_answer) <
           std::tie(other.cause, other.node, other.port, other.why, other.is_of_answer);
  }

  Cause cause;
  NodeId node;
  std::optional<PortId> port{};  ///< unset for the device as a whole
  std::string_view why;          ///< must refer to a string literal
  bool is_of_answer = false;     ///< the last acknowledgement waited, and not the data
};

/// Lost time, summed by reason. Times are in picoseconds, as doubles because they get scaled.
class Losses {
 public:
  struct Behind {
    Occupant occupant;
    double ps = 0;
  };

  struct Part {
    double ps = 0;
    /// for queueing: the packets that were ahead
    std::map<std::pair<Occupant::Kind, FlowId>, Behind> behind{};
    /// where the packet waited, which may not be the reason's place
    std::map<PortRef, double> held_ps{};
  };

  // A time that is not above 0 adds nothing.
  void add(const Reason& reason, Picoseconds time);
  void add_behind(const Reason& reason, const Occupant& occupant, Picoseconds time);
  void add_held(const Reason& reason, PortRef port, Picoseconds time);
  void add(const Losses& others);

  /// Marks all the losses so far as waits of an acknowledgement.
  void mark_as_answer();

  /// Subtracts up to `ps` in total, by scaling down every part or only the parts with one cause.
  void take_off(double ps, std::optional<Cause> cause = std::nullopt);

  double total_ps(std::optional<Cause> cause = std::nullopt) const;
  const std::map<Reason, Part>& parts() const { return parts_; }

 private:
  std::map<Reason, Part> parts_;
};

}  // namespace weft
