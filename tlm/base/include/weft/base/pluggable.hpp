#pragma once

#include <memory>
#include <utility>

namespace weft {

/// Holds one implementation of a seam. If that is `Shipped`, which is a final class, `visit` calls
/// it directly, so the seam costs the usual path no virtual call.
template <class Seam, class Shipped>
class Pluggable {
 public:
  Pluggable() = default;
  explicit Pluggable(std::unique_ptr<Seam> block) { replace(std::move(block)); }

  explicit operator bool() const { return block_ != nullptr; }
  Seam& operator*() const { return *block_; }
  Seam* operator->() const { return block_.get(); }

  /// Null if it is another implementation.
  Shipped* shipped() const { return shipped_; }

  /// Calls `call(block)`, whose parameter should be `auto&`.
  template <class Call>
  decltype(auto) visit(Call call) const {
    return shipped_ != nullptr ? call(*shipped_) : call(*block_);
  }

  /// Gives the block away, as to a decorator. `replace` must follow.
  std::unique_ptr<Seam> release() { return std::move(block_); }

  /// Only during elaboration.
  void replace(std::unique_ptr<Seam> block) {
    block_ = std::move(block);
    shipped_ = dynamic_cast<Shipped*>(block_.get());
  }

 private:
  Shipped* shipped_ = nullptr;
  std::unique_ptr<Seam> block_;
};

}  // namespace weft
