#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include <weft/pins/design.hpp>

namespace weft {

/// Owns an instance of a design, and finds its ports and parameters by Weft's names for them. Where
/// the design uses another name, its PORTS list in CMake gives that name. Calls throw ValueError if
/// the design lacks the port or parameter, or if that is too small.
class PinBinder {
 public:
  explicit PinBinder(const Design& design) : design_(design), instance_(design.instantiate()) {}

  /// Binds an input that must be wide enough for `max`. `what` names that value in the error
  /// message.
  Pin input(const std::string& name, std::uint64_t max = 1, const std::string& what = "");
  Pin output(const std::string& name);
  std::optional<Pin> optional_input(const std::string& name);
  std::optional<Pin> optional_output(const std::string& name);
  int parameter(const std::string& name);
  /// Returns a parameter that must be at least `needed`. `what` is a phrase for the error message,
  /// such as "the switch's ports".
  int capacity(const std::string& name, std::int64_t needed, const std::string& what);
  /// Returns the width of each field of a flat vector. A field must be wide enough for `max`.
  int field_bits(const Pin& pin, int fields, std::uint64_t max = 1,
                 const std::string& what = "") const;
  /// Drives a constant input. If the design has a parameter in place of the input, the parameter
  /// must equal `value`.
  void configure(const std::string& name, std::uint64_t value, const std::string& what);
  /// Refuses an entry of PORTS that none of the calls above has asked for.
  void check_aliases() const;

  /// All ports, under the design's own names.
  const std::vector<Pin>& own_pins() const { return instance_->pins(); }
  /// True if a transactor has bound the input. `own` is the design's own name for it.
  bool is_driven(const std::string& own) const { return driven_.count(own) != 0; }
  /// For a caller that finds pins in `own_pins` itself: these record that it drives a pin, and that
  /// it has used an entry of PORTS.
  void note_driven(const Pin& pin) { driven_.insert(pin.name()); }
  void note_asked_for(const std::string& name) { names_asked_for_.insert(name); }

  const Design& design() const { return design_; }

 protected:
  Instance& instance() const { return *instance_; }

 private:
  std::string own_name(const std::string& name);
  std::optional<Pin> find_pin(const std::string& name, Pin::Direction direction);
  Pin required(const std::optional<Pin>& pin, const std::string& name) const;
  void require_width(const std::string& name, int bits, std::uint64_t max,
                     const std::string& what) const;

  const Design& design_;
  std::unique_ptr<Instance> instance_;
  std::set<std::string> names_asked_for_;
  std::set<std::string> driven_;
};

}  // namespace weft
