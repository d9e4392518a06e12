#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include <weft/journeys/port_log.hpp>

namespace weft {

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

/// As in "congestion_control".
const char* name_of(Cause cause);

/// Why time was lost, and where the remedy lies.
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
  std::string_view why;          ///< a literal
  bool is_of_answer = false;     ///< it was the last acknowledgement that waited
};

/// Lost time by reason. Times are in picoseconds, and have fractions once they are scaled.
class Losses {
 public:
  struct Behind {
    Occupant occupant;
    double ps = 0;
  };

  struct Part {
    double ps = 0;
    std::map<std::pair<Occupant::Kind, FlowId>, Behind> behind{};  ///< of queueing
    std::map<PortRef, double> held_ps{};  ///< where it waited, if the reason may lie elsewhere
  };

  // A time that is not above 0 adds nothing.
  void add(const Reason& reason, Picoseconds time);
  void add_behind(const Reason& reason, const Occupant& occupant, Picoseconds time);
  void add_held(const Reason& reason, PortRef port, Picoseconds time);
  void add(const Losses& others);

  /// All that it has so far were waits of an acknowledgement.
  void mark_as_answer();

  /// Takes up to this much off all its parts, or off those of one cause, the same share of each.
  void take_off(double ps, std::optional<Cause> cause = std::nullopt);

  double total_ps(std::optional<Cause> cause = std::nullopt) const;
  const std::map<Reason, Part>& parts() const { return parts_; }

 private:
  std::map<Reason, Part> parts_;
};

}  // namespace weft
