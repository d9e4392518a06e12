#pragma once

#include <weft/harness/detail/text_table.hpp>
#include <weft/runners/conclusion.hpp>
#include <weft/sizing/headroom_study.hpp>

namespace weft {

// All these functions need a study that has finished at least one link.

Conclusion conclusion_of(const HeadroomStudy& study);

/// "800 Gb/s over 100 m".
std::string describe(const LinkSizing& sizing);

/// A table for people to read, with a row for each link.
TextTable links_table(const HeadroomStudy& study);
/// The terms of the formula, and the buffer that the simulations needed.
TextTable terms_table(const LinkSizing& sizing);
/// The terms of the largest replay buffer. Empty unless the links have both a replay buffer and a
/// flow-control buffer.
TextTable replay_terms_table(const HeadroomStudy& study);
/// How fast the headroom in a vendor's table grows with cable length, at each rate that has two
/// lengths.
TextTable slopes_table(const HeadroomStudy& study);

std::string headroom_csv(const HeadroomStudy& study);
std::string headroom_json(const HeadroomStudy& study);
std::string headroom_page(const HeadroomStudy& study);

}  // namespace weft
