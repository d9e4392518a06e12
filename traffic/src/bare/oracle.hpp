#pragma once

#include <map>
#include <optional>
#include <vector>

#include <weft/base/number_format.hpp>
#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {

/// Makes up the ranks' inputs to a collective, and checks their results. It does not use
/// Reduction::combine, and does not know the order in which elements were combined.
///
/// Integers, minima and maxima have one right answer. So do half of the floating-point sums, whose
/// terms are chosen to add up without rounding. The other half do round. Each of those must be
/// within the error bound that holds for any order, and must have the same bits at every rank.
///
/// Of the elements that do not round, a quarter have only subnormal terms, and a quarter have
/// infinities or a NaN among their terms. Where a NaN is expected, any NaN is accepted if every
/// rank has the same one.
class Oracle {
 public:
  using Buffer = std::vector<std::uint8_t>;

  struct Verdict {
    Bytes checked_bytes = 0;
    Bytes wrong_bytes = 0;
    /// A hash of the result. The digests of different slices may be added.
    std::uint64_t digest = 0;
  };

  /// The plan must outlive the oracle.
  Oracle(const CollectivePlan& plan, const Reduction& reduction, std::uint64_t salt)
      : plan_(plan), reduction_(reduction), salt_(salt) {}

  /// The contents of a rank's buffer when it starts on a slice.
  Buffer input(Rank rank, std::int64_t slice) const;

  /// Checks a rank's result. It may be called once for each rank and slice.
  Verdict judge(Rank rank, std::int64_t slice, const Buffer& result);

 private:
  struct Expected {
    std::uint64_t bits = 0;
    double slack = 0;
    bool is_any_nan = false;
  };

  struct Reduced {
    std::vector<Expected> elements;
    Rank judged = 0;
  };

  std::uint64_t key_of(std::int64_t slice, std::int64_t element) const;
  std::uint64_t operand(Rank rank, std::uint64_t key) const;
  double float_operand(Rank rank, std::uint64_t key) const;
  std::optional<double> special_operand(Rank rank, std::uint64_t key) const;
  Expected reduce_integers(std::uint64_t key) const;
  Expected reduce_floats(std::uint64_t key) const;
  std::uint64_t expect_reduced(Reduced& reduced, std::int64_t element, std::uint64_t actual) const;
  Span block_of(Rank home, std::int64_t slice) const {
    return plan_.span_of(slice).block(home, plan_.shape().ranks);
  }

  const CollectivePlan& plan_;
  Reduction reduction_;
  std::uint64_t salt_;
  std::map<std::int64_t, Reduced> reduced_;  ///< by slice; kept until every rank has been checked
};

}  // namespace weft
