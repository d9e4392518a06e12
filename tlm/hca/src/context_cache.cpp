#include <algorithm>
#include <iterator>

#include <weft/hca/context_cache.hpp>

namespace weft {

bool ContextCache::touch_in_list(ContextId context) {
  apply_swap();
  const auto place = places_.find(context);
  const bool is_hit = place != places_.end();
  if (is_hit) {
    newest_first_.splice(newest_first_.begin(), newest_first_, place->second);
  } else {
    if (places_.size() == entries_) evict(newest_first_.back());
    places_[context] = newest_first_.insert(newest_first_.begin(), context);
  }
  copy_newest();
  return is_hit;
}

void ContextCache::evict(ContextId context) {
  apply_swap();
  if (const auto place = places_.extract(context)) newest_first_.erase(place.mapped());
  copy_newest();
}

void ContextCache::apply_swap() {
  if (std::exchange(is_pair_swapped_, false))
    newest_first_.splice(newest_first_.begin(), newest_first_, std::next(newest_first_.begin()));
}

void ContextCache::copy_newest() {
  newest_.fill(kNoContext);
  std::copy_n(newest_first_.begin(), std::min(newest_first_.size(), newest_.size()),
              newest_.begin());
}

}  // namespace weft
