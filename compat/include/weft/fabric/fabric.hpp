#pragma once

#include <weft/network/packet_network.hpp>
