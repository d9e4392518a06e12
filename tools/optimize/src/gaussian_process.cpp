#include "gaussian_process.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

constexpr int kLearningSteps = 6;
constexpr double kPriorDeviation = 2;  ///< of a weight's logarithm
constexpr double kMinNoise = 1e-6;     ///< keeps the matrix positive definite
/// Far from every known design, the deviation is not scaled. This is the weight of that prior, as a
/// number of designs.
constexpr double kUsualSurpriseWeight = 0.05;

/// Keeps four independent sums, so that an addition need not wait for the previous one.
double dot_product(const double* first, const double* second, std::size_t count) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += first[i + lane] * second[i + lane];
  }
  for (; i < count; ++i) sums[0] += first[i] * second[i];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

double dot_product(const std::vector<double>& first, const std::vector<double>& second) {
  return dot_product(first.data(), second.data(), first.size());
}

double matern(double distance) { return (1 + distance) * std::exp(-distance); }

}  // namespace

double GaussianProcess::Forecast::chance_below(double figure) const {
  return 0.5 * std::erfc((mean - figure) / (deviation * std::sqrt(2)));
}

GaussianProcess::GaussianProcess(const KeyScales& scales) {
  // The prior: a metric bends once or twice along a range, and differs somewhat between choices.
  for (const KeyScale& scale : scales) {
    prior_logs_.push_back(std::log(scale.is_ordered ? 6 : 0.1));
    prior_logs_.push_back(std::log(scale.is_ordered ? 0.05 : 0.5));
  }
  prior_logs_.push_back(std::log(0.003));
  logs_ = prior_logs_;
}

double GaussianProcess::distance(const Places& first, const Places& second) const {
  double square = 0;
  for (std::size_t key = 0; key < first.size(); ++key) {
    const double gap = first[key] - second[key];
    square += weights_[2 * key] * gap * gap + weights_[2 * key + 1] * static_cast<double>(gap != 0);
  }
  return std::sqrt(square);
}

void GaussianProcess::solve(std::vector<double>& column, std::size_t zeros) const {
  for (std::size_t i = zeros; i < column.size(); ++i) {
    column[i] -= dot_product(&factor_[i][zeros], &column[zeros], i - zeros);
    column[i] /= factor_[i][i];
  }
}

void GaussianProcess::factorise() {
  weights_ = logs_;
  for (double& weight : weights_) weight = std::exp(weight);
  const double noise = weights_.back() + kMinNoise;
  factor_.clear();
  for (const Places& design : designs_) {
    std::vector<double> row(factor_.size());
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = matern(distance(design, designs_[i]));
    solve(row);
    row.push_back(std::sqrt(std::max(1 + noise - dot_product(row, row), kMinNoise)));
    factor_.push_back(std::move(row));
  }
  solved_figures_ = figures_;
  solve(solved_figures_);
  variance_ = std::max(
      dot_product(solved_figures_, solved_figures_) / static_cast<double>(figures_.size()), 1e-12);
}

/// One column of the inverse of the Cholesky factor.
std::vector<double> GaussianProcess::inverse_column(std::size_t design) const {
  std::vector<double> column(designs_.size());
  column[design] = 1;
  solve(column, design);
  return column;
}

/// The gradient of the log posterior with respect to the logarithm of each weight.
std::vector<double> GaussianProcess::gradient() const {
  const std::size_t count = designs_.size();
  std::vector<std::vector<double>> inverse(count);
  std::vector<double> pulls(count);
  for (std::size_t i = 0; i < count; ++i) {
    inverse[i] = inverse_column(i);
    pulls[i] = dot_product(inverse[i], solved_figures_);
  }
  std::vector<double> slopes(logs_.size());
  for (std::size_t i = 0; i < count; ++i) {
    const auto misfit = [&](std::size_t j) {
      return pulls[i] * pulls[j] / variance_ -
             dot_product(&inverse[i][i], &inverse[j][i], count - i);
    };
    slopes.back() += misfit(i) / 2;
    for (std::size_t j = 0; j < i; ++j) {
      const double slope = -misfit(j) * std::exp(-distance(designs_[i], designs_[j])) / 2;
      for (std::size_t key = 0; key < designs_[i].size(); ++key) {
        const double gap = designs_[i][key] - designs_[j][key];
        slopes[2 * key] += slope * gap * gap;
        slopes[2 * key + 1] += slope * static_cast<double>(gap != 0);
      }
    }
  }
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    slopes[i] =
        slopes[i] * weights_[i] - (logs_[i] - prior_logs_[i]) / (kPriorDeviation * kPriorDeviation);
  }
  return slopes;
}

void GaussianProcess::fit(std::vector<Places> designs, std::vector<double> figures) {
  designs_ = std::move(designs);
  figures_ = std::move(figures);
  mean_ =
      std::accumulate(figures_.begin(), figures_.end(), 0.0) / static_cast<double>(figures_.size());
  for (double& figure : figures_) figure -= mean_;

  // Each weight moves uphill with its own step size, which is halved whenever the direction
  // reverses.
  std::vector<double> strides(logs_.size(), 0.5);
  factorise();
  for (int step = 0; step < kLearningSteps; ++step) {
    const std::vector<double> slopes = gradient();
    for (std::size_t i = 0; i < logs_.size(); ++i) {
      if (slopes[i] * strides[i] < 0) strides[i] *= step == 0 ? -1 : -0.5;
      logs_[i] += strides[i];
    }
    factorise();
  }

  surprises_.clear();
  for (std::size_t i = 0; i < designs_.size(); ++i) {
    const std::vector<double> column = inverse_column(i);
    const double pull = dot_product(column, solved_figures_);
    surprises_.push_back(pull * pull / dot_product(column, column) / variance_);
  }
}

GaussianProcess::Forecast GaussianProcess::forecast(const Places& design) const {
  std::vector<double> likeness(designs_.size());
  double surprise = kUsualSurpriseWeight;
  double weights = kUsualSurpriseWeight;
  for (std::size_t i = 0; i < likeness.size(); ++i) {
    likeness[i] = matern(distance(design, designs_[i]));
    const double square = likeness[i] * likeness[i];
    surprise += square * square * surprises_[i];
    weights += square * square;
  }
  solve(likeness);
  // The noise is included, since a new design's run has noise of its own.
  const double unexplained = std::max(1 - dot_product(likeness, likeness), 0.0) + weights_.back();
  return {mean_ + dot_product(likeness, solved_figures_),
          std::sqrt(variance_ * unexplained * surprise / weights)};
}

}  // namespace weft
