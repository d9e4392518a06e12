#pragma once

namespace weft {

/// A first-in first-out queue from which any item can be removed. It is linked through the items'
/// `Item* ahead` and `Item* behind` members, so the items must not move in memory.
template <class Item>
class WaitingLine {
 public:
  bool empty() const { return front_ == nullptr; }
  Item* front() const { return front_; }

  void push(Item& item) {
    item.ahead = back_;
    item.behind = nullptr;
    (empty() ? front_ : back_->behind) = &item;
    back_ = &item;
  }

  void remove(Item& item) {
    (item.ahead == nullptr ? front_ : item.ahead->behind) = item.behind;
    (item.behind == nullptr ? back_ : item.behind->ahead) = item.ahead;
  }

 private:
  Item* front_ = nullptr;
  Item* back_ = nullptr;
};

}  // namespace weft
