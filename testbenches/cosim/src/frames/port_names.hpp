#pragma once

#include <string>
#include <vector>

#include "rtl_table.hpp"
#include "stream_pins.hpp"

namespace weft {

/// Finds a design's clocks, resets and streams by their conventional names, after applying the
/// design's PORTS list. Letter case is ignored, and so is an `_i` or `_o` at the end. Calls throw
/// ValueError.
class PortNames {
 public:
  /// The instance must outlive this object. Inputs that the table holds at a value are ignored.
  PortNames(RtlInstance& rtl, const RtlTable& table);

  void bind_clocks_and_resets(Hertz frequency);

  bool has_xgmii() const;
  /// Binds the XGMII streams, in the order of the numbers in their names. The clocks must have been
  /// bound.
  std::vector<StreamPins> bind_xgmii(Pin::Direction direction);
  /// Binds the AXI-Stream streams. If some have usual names (s_axis, m_axis, s00_axis, m_axis_1),
  /// the others are ignored.
  std::vector<StreamPins> bind_axis(Pin::Direction direction);

  std::optional<Pin> bind(const std::string& name, Pin::Direction direction);
  /// Finds the first input whose name ends in `ending`, and returns the rest of its name.
  std::optional<std::string> prefix_of_input(const std::string& ending) const;
  /// Returns the index of the clock for the pins whose names start with `stream`.
  std::size_t clock_of(const std::string& stream, Pin::Direction direction) const;

 private:
  struct Named {
    std::string name;
    Pin pin;
    std::string alias;  ///< the entry of PORTS that renamed it, if any
  };

  const Named* find(const std::string& name) const;
  Pin take(const Named& named);
  void add_axis(const std::string& prefix, const std::string& element, Pin::Direction direction,
                std::vector<StreamPins>& streams);

  RtlInstance& rtl_;
  std::vector<Named> pins_;
};

}  // namespace weft
