#pragma once

#include "catalogue.hpp"
#include "equipment.hpp"

namespace weft {

/// Cables of one rate and length, between the same sorts of device.
struct CableGroup {
  std::int64_t count;
  PortRef first;
  BitsPerSecond rate;
  Picoseconds flight_ps;    ///< without the PHY's latency
  bool is_length_inferred;  ///< it was given only a delay
  Part medium = Part::kFibre;
  std::vector<Part> optics{};  ///< of a fibre, one for each end
  bool is_reached = true;      ///< if not, it has the optics that come nearest

  double metres() const;
};

/// Chooses what each cable is made of: the first of passive copper, active copper, the preferred
/// optic, a pluggable one and a long-reach one that is made for its rate and reaches.
std::vector<CableGroup> choose_cables(const FabricPlan& plan, const Equipment& equipment,
                                      Coefficients& coefficients);

}  // namespace weft
