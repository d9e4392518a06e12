#pragma once

#include <weft/link/pfc.hpp>
#include <weft/wire/transfer.hpp>
