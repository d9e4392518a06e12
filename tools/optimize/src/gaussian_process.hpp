#pragma once

#include <vector>

#include <weft/optimize/design.hpp>

namespace weft {

/// A design as the position of each of its values, from 0 to 1.
using Places = std::vector<double>;

/// A Gaussian-process regression. It predicts a value for any design from the values of some
/// designs, and gives the uncertainty of that prediction.
///
/// The covariance of two designs is a Matérn 3/2 kernel of their distance. In that distance, each
/// key has two weights: one for how far apart its values are, and one for whether they differ at
/// all. The weights and the noise are learnt, so a key that has no effect ends with weights near
/// zero.
///
/// A fabric's metrics are often smooth where it has enough buffer, and erratic where it drops
/// packets. So a prediction's standard deviation is scaled by the leave-one-out errors of the
/// designs near it.
class GaussianProcess {
 public:
  struct Forecast {
    double mean = 0;
    double deviation = 1;

    double chance_below(double figure) const;
  };

  explicit GaussianProcess(const KeyScales& scales);

  /// Replaces the data, and takes a few steps towards the most probable weights. `figures` must not
  /// be empty.
  void fit(std::vector<Places> designs, std::vector<double> figures);

  Forecast forecast(const Places& design) const;

 private:
  double distance(const Places& first, const Places& second) const;
  void factorise();
  /// Multiplies a column by the inverse of the Cholesky factor. The column's first `zeros` entries
  /// must be 0.
  void solve(std::vector<double>& column, std::size_t zeros = 0) const;
  std::vector<double> inverse_column(std::size_t design) const;
  std::vector<double> gradient() const;

  // Each has two entries for each key, and then one for the noise.
  std::vector<double> prior_logs_;
  std::vector<double> logs_;
  std::vector<double> weights_;

  std::vector<Places> designs_;
  std::vector<double> figures_;  ///< with their mean subtracted
  double mean_ = 0;
  double variance_ = 1;
  std::vector<std::vector<double>> factor_;  ///< the rows of the kernel matrix's Cholesky factor
  std::vector<double> solved_figures_;
  /// For each design, the square of its leave-one-out error, in standard deviations.
  std::vector<double> surprises_;
};

}  // namespace weft
