#include <weft/wire/payload.hpp>

namespace weft {

/// The pool's storage. It is deleted when both the pool and all of its blocks are gone.
struct PayloadPtr::Store {
  std::vector<std::unique_ptr<Node>> unused;
  std::int64_t in_use = 0;
  bool has_pool = true;
};

PayloadBlock& PayloadPtr::edit() {
  if (node_->owners > 1) {
    PayloadPtr copy = take_from(*node_->store);
    static_cast<PayloadBlock&>(*copy.node_) = *node_;
    std::swap(node_, copy.node_);
  }
  return *node_;
}

PayloadPtr PayloadPtr::take_from(Store& store) {
  if (store.unused.empty()) store.unused.push_back(std::make_unique<Node>());
  PayloadPtr made;
  made.node_ = store.unused.back().release();
  store.unused.pop_back();
  made.node_->store = &store;
  made.node_->owners = 1;
  ++store.in_use;
  return made;
}

void PayloadPtr::release(Node* node) {
  if (--node->owners > 0) return;
  node->header = {};
  node->bytes.clear();
  node->transport_header.clear();
  node->pkey = kDefaultPkey;
  node->is_only_for_pkey = false;
  Store* store = node->store;
  store->unused.emplace_back(node);
  if (--store->in_use == 0 && !store->has_pool) delete store;
}

PayloadPool::PayloadPool() : store_(new PayloadPtr::Store) {}

PayloadPool::~PayloadPool() {
  store_->has_pool = false;
  if (store_->in_use == 0) delete store_;
}

std::int64_t PayloadPool::size() const { return store_->in_use; }

}  // namespace weft
