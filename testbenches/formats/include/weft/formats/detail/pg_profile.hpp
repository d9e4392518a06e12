#pragma once

#include <string>
#include <vector>

#include <weft/base/error.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A row of SONiC's pg_profile_lookup.ini: the buffer profile of a lossless priority group.
struct PgProfile {
  BitsPerSecond rate = 0;
  double metres = 0;
  Bytes size_bytes = 0;
  Bytes xon_bytes = 0;
  Bytes xoff_bytes = 0;  ///< the headroom, and not the level at which a pause is sent
  /// A value from -8 to 7 is log2 of alpha. A larger value is a static threshold, in bytes.
  std::int64_t threshold = 0;
  Bytes xon_offset_bytes = 0;
};

/// Reads the file's rows. Throws InputError. `origin` is where the path was given, for the message
/// if the file cannot be opened.
std::vector<PgProfile> read_pg_profiles(const std::string& path, const Origin& origin = {});

}  // namespace weft
