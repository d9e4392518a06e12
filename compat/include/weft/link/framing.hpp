#pragma once

#include <weft/wire/framing.hpp>
