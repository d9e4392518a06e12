#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <tuple>
#include <type_traits>
#include <vector>

namespace weft {

/// Lets a type that owns memory be put into a Mailbox. Specialise it with a function template `of`
/// that returns std::tie of a value's members, for both const and non-const values.
template <class Value>
struct Members;

/// A buffer of serialized values, from one partition to another. Values are taken in the order in
/// which they were put, as copies that share no memory with the originals.
class Mailbox {
 public:
  bool empty() const { return taken_bytes_ == put_bytes_; }

  template <class... Values>
  void put(const Values&... values) {
    if (empty()) taken_bytes_ = put_bytes_ = 0;
    (put_one(values), ...);
  }

  template <class... Values>
  void take(Values&... values) {
    (take_one(values), ...);
  }

 private:
  template <class Value>
  void put_one(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      put_items(&value, 1);
    } else {
      std::apply([this](const auto&... members) { this->put(members...); },
                 Members<Value>::of(value));
    }
  }

  template <class Value>
  void take_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      take_items(&value, 1);
    } else {
      std::apply([this](auto&... members) { this->take(members...); }, Members<Value>::of(value));
    }
  }

  template <class Item>
  void put_one(const std::vector<Item>& items) {
    put(items.size());
    put_items(items.data(), items.size());
  }

  template <class Item>
  void take_one(std::vector<Item>& items) {
    std::size_t count = 0;
    take(count);
    items.resize(count);
    take_items(items.data(), count);
  }

  template <class Value>
  void put_one(const std::shared_ptr<Value>& pointer) {
    put(pointer != nullptr);
    if (pointer) put(*pointer);
  }

  template <class Value>
  void take_one(std::shared_ptr<Value>& pointer) {
    bool is_set = false;
    take(is_set);
    pointer = is_set ? std::make_shared<Value>() : nullptr;
    if (pointer) take(*pointer);
  }

  template <class Item>
  void put_items(const Item* items, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Item> && !std::is_pointer_v<Item>);
    const std::size_t end = put_bytes_ + count * sizeof(Item);
    if (end > bytes_.size()) grow(end);
    if (count != 0) std::memcpy(&bytes_[put_bytes_], items, count * sizeof(Item));
    put_bytes_ = end;
  }

  [[gnu::noinline]] void grow(std::size_t min_bytes) { bytes_.resize(2 * min_bytes); }

  template <class Item>
  void take_items(Item* items, std::size_t count) {
    if (count != 0) std::memcpy(items, &bytes_[taken_bytes_], count * sizeof(Item));
    taken_bytes_ += count * sizeof(Item);
  }

  std::vector<std::byte> bytes_;
  std::size_t put_bytes_ = 0;
  std::size_t taken_bytes_ = 0;
};

}  // namespace weft
