#pragma once

#include <weft/network/flow.hpp>
