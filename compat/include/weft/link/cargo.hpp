#pragma once

#include <weft/wire/payload.hpp>
