#pragma once

#include <weft/transport/work_request.hpp>
