#pragma once

#include <weft/calibrate/logged_test.hpp>
#include <weft/calibrate/term_fit.hpp>

namespace weft {

/// A key whose value differs from site to site.
struct SiteTerm {
  std::string key;
  /// A time is in microseconds, and a rate is the microseconds that a megabit takes.
  FitTerm range;
  bool is_rate = false;

  /// To three digits for a time and four for a rate, as a scenario takes it.
  std::string text_of(double value) const;
};

/// Those that the tests' kinds and settings give an effect, from their values in the scenario.
std::vector<SiteTerm> site_terms_of(const std::vector<LoggedTest>& tests);

}  // namespace weft
