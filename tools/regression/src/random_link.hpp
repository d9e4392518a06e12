#pragma once

#include "random_draft.hpp"

namespace weft {

/// Credits and link-level retry, for an Ethernet fabric that has all the rest.
void add_random_link_layer(RandomDraft& draft);

}  // namespace weft
