#pragma once

#include <weft/network/nvlink.hpp>
