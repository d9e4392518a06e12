#pragma once

#include <weft/calibrate/logged_test.hpp>
#include <weft/calibrate/term_fit.hpp>

namespace weft {

/// A key whose value differs from site to site.
struct SiteTerm {
  std::string key;
  /// For a time, the unit is microseconds. A rate is inverted, as microseconds per megabit.
  FitTerm range;
  bool is_rate = false;

  /// The value as a scenario would give it, with three digits for a time and four for a rate.
  std::string text_of(double value) const;
};

/// The terms that can affect these tests. Each term starts from its value in the scenario.
std::vector<SiteTerm> site_terms_of(const std::vector<LoggedTest>& tests);

}  // namespace weft
