#pragma once

#include <weft/transport/congestion_control.hpp>
