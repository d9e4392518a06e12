#pragma once

#include <weft/formats/detail/pg_profile.hpp>

namespace weft {

/// The text of a SONiC pg_profile_lookup.ini. It begins with a comment line for each of `notes`.
std::string pg_profiles_text(const std::vector<PgProfile>& profiles,
                             const std::vector<std::string>& notes);

}  // namespace weft
