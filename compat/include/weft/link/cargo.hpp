#pragma once

#include <weft/base/pool.hpp>
#include <weft/wire/packet.hpp>
