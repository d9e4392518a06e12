#pragma once

#include <weft/harness/detail/text_table.hpp>
#include <weft/runners/conclusion.hpp>
#include <weft/sizing/headroom_study.hpp>

namespace weft {

// All of these need a study that has finished a link.

Conclusion conclusion_of(const HeadroomStudy& study);

/// "800 Gb/s over 100 m".
std::string describe(const LinkSizing& sizing);

/// For people: a row for each link.
TextTable links_table(const HeadroomStudy& study);
/// The formula term by term, and what the runs needed.
TextTable terms_table(const LinkSizing& sizing);
/// That of the replay buffer that needs the most, if the links have another buffer too.
TextTable replay_terms_table(const HeadroomStudy& study);
/// How fast a vendor's headroom grows with length, at each rate that has two lengths.
TextTable slopes_table(const HeadroomStudy& study);

std::string headroom_csv(const HeadroomStudy& study);
std::string headroom_json(const HeadroomStudy& study);
std::string headroom_page(const HeadroomStudy& study);

}  // namespace weft
