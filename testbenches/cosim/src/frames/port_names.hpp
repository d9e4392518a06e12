#pragma once

#include <string>
#include <vector>

#include "rtl_table.hpp"
#include "stream_pins.hpp"

namespace weft {

/// Finds a design's clocks, resets and streams by their conventional names, after any PORTS of its
/// own. Letter case, and an `_i` or `_o` at the end, do not count. Calls throw ValueError.
class PortNames {
 public:
  /// The instance must outlive this. Inputs that the table holds at a value are left out.
  PortNames(RtlInstance& rtl, const RtlTable& table);

  void bind_clocks_and_resets(Hertz frequency);

  bool has_xgmii() const;
  /// In the order of the numbers in their names. The clocks must have been bound.
  std::vector<StreamPins> bind_xgmii(Pin::Direction direction);
  /// If some are named as s_axis, m_axis, s00_axis or m_axis_1 are, only those.
  std::vector<StreamPins> bind_axis(Pin::Direction direction);

  std::optional<Pin> bind(const std::string& name, Pin::Direction direction);
  /// What comes before `ending` in the name of the first input that has it.
  std::optional<std::string> prefix_of_input(const std::string& ending) const;
  /// The place among the instance's clocks of the one for the pins with this prefix.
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
