#include <algorithm>

#include <weft/analysis/delivery_statistics.hpp>

namespace weft {

void DeliveryStatistics::add_source() {
  if (sources_.size() == 1) sources_.front().latency_ns = all_.latency_ns;
  sources_.emplace_back();
}

void DeliveryStatistics::on_delivered(const Delivery& delivery, Picoseconds now) {
  if (delivery.sent_ps >= warmup_ps_) {
    const double latency_ns = in_ns(delivery.arrived_ps - delivery.sent_ps);
    all_.latency_ns.add(latency_ns);
    if (sources_.size() > 1 && delivery.group != kNoSource)
      sources_[delivery.group].latency_ns.add(latency_ns);
  }
  if (delivery.group == kNoSource) return;
  Tally& source = sources_[delivery.group];
  all_.last_ps = source.last_ps = now;
  for (Tally* tally : {&all_, &source})
    (now > warmup_ps_ ? tally->bytes : tally->warmup_bytes) += delivery.bytes;
}

void DeliveryStatistics::take_from(DeliveryStatistics& other) {
  const auto move = [](Tally& from, Tally& to) {
    to.bytes += from.bytes;
    to.warmup_bytes += from.warmup_bytes;
    to.last_ps = std::max(to.last_ps, from.last_ps);
    to.latency_ns.merge(from.latency_ns);
    from = {};
  };
  move(other.all_, all_);
  for (std::size_t source = 0; source < sources_.size(); ++source)
    move(other.sources_[source], sources_[source]);
}

}  // namespace weft
