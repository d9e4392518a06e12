#pragma once

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// Configures the switches that are routers between subnets: they are slower, and have no reduction
/// engine. It also gives the adapters the subnet of each host.
void configure_routers(const Settings& settings, FabricPlan& plan);

/// Throws InputError if a host or a router has a model that does not support subnets. Such a model
/// would omit the router's latency or the global route header.
void check_models_of_subnets(const Settings& settings, const FabricPlan& plan);

}  // namespace weft
