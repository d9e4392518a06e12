#pragma once

#include <vector>

#include <weft/optimize/design.hpp>

namespace weft {

/// A design as the place of each of its values, from 0 to 1.
using Places = std::vector<double>;

/// Foretells a figure of any design from those of some, and says how sure it is.
///
/// Two designs are alike by a Matérn 3/2 kernel. In their distance each key has two weights: one
/// for how far apart its values are, and one for their differing at all. The weights and the noise
/// are learnt, so a key that does nothing comes to count for nothing.
///
/// A fabric is often calm where it has room and erratic where it drops. So a forecast's deviation
/// is scaled by how well the designs near it would have been foretold from the others.
class GaussianProcess {
 public:
  struct Forecast {
    double mean = 0;
    double deviation = 1;

    double chance_below(double figure) const;
  };

  explicit GaussianProcess(const KeyScales& scales);

  /// Replaces the data, and moves the weights some steps towards the most probable. There must be
  /// a figure.
  void fit(std::vector<Places> designs, std::vector<double> figures);

  Forecast forecast(const Places& design) const;

 private:
  double distance(const Places& first, const Places& second) const;
  void factorise();
  /// Multiplies by the inverse of the factor, given that the first `zeros` entries are 0.
  void solve(std::vector<double>& column, std::size_t zeros = 0) const;
  std::vector<double> inverse_column(std::size_t design) const;
  std::vector<double> gradient() const;

  // Two for each key, and then the noise.
  std::vector<double> prior_logs_;
  std::vector<double> logs_;
  std::vector<double> weights_;

  std::vector<Places> designs_;
  std::vector<double> figures_;  ///< less their mean
  double mean_ = 0;
  double variance_ = 1;
  std::vector<std::vector<double>> factor_;  ///< the rows of the kernel matrix's Cholesky factor
  std::vector<double> solved_figures_;
  /// For each design, the square of its error in deviations, had it been left out.
  std::vector<double> surprises_;
};

}  // namespace weft
