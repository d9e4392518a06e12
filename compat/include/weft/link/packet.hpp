#pragma once

#include <weft/wire/packet.hpp>
