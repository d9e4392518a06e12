#pragma once

#include <weft/fabric/fabric_plan.hpp>

#include "catalogue.hpp"

namespace weft {

/// False for the link of a GPU that uses another's adapter, which is there only in the model.
bool is_built(const Topology& topology, PortRef end);

/// Cables of one rate and length, between the same sorts of device.
struct CableGroup {
  std::int64_t count;
  PortRef first;
  BitsPerSecond rate;
  Picoseconds flight_ps;  ///< without the PHY's latency
  Part medium = Part::kFibre;
  std::vector<Part> optics{};  ///< of a fibre, one for each end
  bool is_reached = true;      ///< if not, it has the optics that come nearest

  double metres() const;
};

/// Chooses what each cable is made of: the first of passive copper, active copper, the preferred
/// optic, a pluggable one and a long-reach one that is made for its rate and reaches.
std::vector<CableGroup> choose_cables(const FabricPlan& plan, Coefficients& coefficients);

}  // namespace weft
