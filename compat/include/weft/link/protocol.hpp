#pragma once

#include <weft/link/pfc.hpp>
#include_next <weft/link/protocol.hpp>
