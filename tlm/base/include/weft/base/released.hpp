#pragma once

namespace weft {

/// An empty base of the classes that release 0.1 published. For users' programs, the headers in
/// compat/ give it the members that those classes have lost since. Weft's own code sees none.
template <class Class>
struct ReleasedMembers {};

}  // namespace weft
