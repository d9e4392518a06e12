#pragma once

#include <weft/network/fabric.hpp>
