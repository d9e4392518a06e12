#pragma once

#include <memory>
#include <utility>

namespace weft {

/// Owns one implementation of a seam's interface. If the implementation is `Shipped`, which is a
/// final class, `visit` calls it directly. The usual case therefore costs no virtual call.
template <class Seam, class Shipped>
class Pluggable {
 public:
  Pluggable() = default;
  explicit Pluggable(std::unique_ptr<Seam> block) { replace(std::move(block)); }

  explicit operator bool() const { return block_ != nullptr; }
  Seam& operator*() const { return *block_; }
  Seam* operator->() const { return block_.get(); }

  /// The block as a `Shipped`, or null if it is another implementation.
  Shipped* shipped() const { return shipped_; }

  /// Calls `call(block)`, whose parameter should be `auto&`.
  template <class Call>
  decltype(auto) visit(Call call) const {
    return shipped_ != nullptr ? call(*shipped_) : call(*block_);
  }

  /// Gives up ownership of the block, for example to wrap it in a decorator. The caller must then
  /// call `replace`.
  std::unique_ptr<Seam> release() { return std::move(block_); }

  /// Installs another block. Call it only during elaboration.
  void replace(std::unique_ptr<Seam> block) {
    block_ = std::move(block);
    shipped_ = dynamic_cast<Shipped*>(block_.get());
  }

 private:
  Shipped* shipped_ = nullptr;
  std::unique_ptr<Seam> block_;
};

}  // namespace weft
