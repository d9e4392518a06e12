#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <weft/pins/pin.hpp>

namespace weft {

/// Thrown when the RTL fails an assertion or ends the simulation. The instance cannot be used
/// afterwards.
class DesignHalted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A running copy of a Verilated design. The caller clocks it, by setting pins and calling
/// `evaluate`.
class Instance {
 public:
  virtual ~Instance() = default;

  /// Returns the ports of the top module.
  virtual std::vector<Pin>& pins() = 0;

  /// Evaluates the design, so that changed inputs take effect. Throws DesignHalted.
  virtual void evaluate() = 0;

  /// Opens an FST file of every signal. Only a design that was compiled for a block can write one.
  virtual void open_waveform(const std::string& path) = 0;
  /// Writes the present values of all signals to the open waveform.
  virtual void dump_waveform(std::uint64_t time_ps) = 0;
  virtual void close_waveform() = 0;

  /// Writes coverage in the format of verilator_coverage. The file is empty unless the design was
  /// compiled with coverage.
  virtual void write_coverage(const std::string& path) = 0;

  /// Returns a flag that hides everything that any RTL prints, while it is set.
  static bool& is_muted();

  /// Returns the port of this name, or null.
  const Pin* find_pin(const std::string& name);
};

/// A module with its parameters fixed, compiled into this program by `weft_verilate` in CMake.
struct Design {
  /// Registers a design when it is constructed. A user's design replaces a shipped one of the same
  /// name.
  struct Entry {
    explicit Entry(Design design);
  };

  /// Returns every design in this program, by name.
  static const std::map<std::string, Design>& all();
  /// Returns the design of this name. Throws std::out_of_range.
  static const Design& named(const std::string& name) { return all().at(name); }

  /// Returns a parameter's value, by the design's own name for it, or nothing if there is no such
  /// parameter.
  std::optional<std::int64_t> find_parameter(const std::string& own_name) const;

  std::string name;
  std::string module;
  std::string block;  ///< the block that it can replace in a fabric, if any
  bool is_shipped = false;
  bool has_coverage = false;
  int latency_cycles = 0;  ///< how much later its outputs are than the shipped block's
  /// The module's parameters and their values, in the order of their declaration.
  std::vector<std::pair<std::string, std::int64_t>> parameters;
  /// Maps the shipped block's names of ports and parameters to the design's own. A leading "!"
  /// inverts the port.
  std::map<std::string, std::string> aliases;
  /// Makes a new instance.
  std::function<std::unique_ptr<Instance>()> instantiate;
  /// True if the design has no timer, so that cycles in which it is idle need not be run.
  bool may_skip_idle = false;
  /// For each of the `aliases` that came from an entry of PORTS with a `*`: that entry.
  std::map<std::string, std::string> alias_patterns{};
  /// The PARAMETERS given in CMake, with their values as SystemVerilog writes them.
  std::map<std::string, std::string> overrides{};
};

}  // namespace weft
