#pragma once

namespace weft {

/// An empty base of the classes that release 0.1 published. The headers in compat/ specialise it
/// with the members that those classes no longer have, so that users' programs still compile.
/// Weft's own code does not see those members.
template <class Class>
struct ReleasedMembers {};

}  // namespace weft
