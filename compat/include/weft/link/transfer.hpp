#pragma once

#include <weft/wire/transfer.hpp>
