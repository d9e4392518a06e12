#pragma once

#include "catalogue.hpp"
#include "equipment.hpp"

namespace weft {

/// A group of cables that have the same rate and length, and the same number of ends at a switch.
struct CableGroup {
  std::int64_t count;
  PortRef first;
  BitsPerSecond rate;
  Picoseconds flight_ps;    ///< the cable's delay, without the PHYs' latency
  bool is_length_inferred;  ///< the scenario gave a delay and no length
  Part medium = Part::kFibre;
  std::vector<Part> optics{};  ///< for a fibre, the optic at each end
  /// False if no optic reaches so far. The cable then has long-reach optics.
  bool is_reached = true;

  double metres() const;
};

/// Chooses what each cable is made of. The candidates, in order, are passive copper, active copper,
/// the preferred optic, a pluggable optic and a long-reach optic. The first that is made for the
/// cable's rate and reaches its length is chosen.
std::vector<CableGroup> choose_cables(const FabricPlan& plan, const Equipment& equipment,
                                      Coefficients& coefficients);

}  // namespace weft
