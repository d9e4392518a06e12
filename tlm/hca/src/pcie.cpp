#include <algorithm>
#include <cmath>

#include <weft/base/settings.hpp>
#include <weft/hca/pcie.hpp>

namespace weft {
namespace {

const ChoiceParameter kGeneration =
    declare("hca.pcie.generation", "unlimited",
            "The PCIe generation. Generations 3 to 6 run at 8, 16, 32 and 64 GT/s per lane.")
        .one_of({"3", "4", "5", "6", "unlimited"});

const ChoiceParameter kLanes =
    declare("hca.pcie.lanes", "16", "The number of lanes of the PCIe link.")
        .one_of({"1", "2", "4", "8", "16", "32"})
        .unless("hca.pcie.generation", {"unlimited"});

const SizeParameter kMaxPayload =
    declare("hca.pcie.max_payload", "256B",
            "The maximum payload of one write or completion. It must be a power of two.")
        .between("128B", "4KiB")
        .unless("hca.pcie.generation", {"unlimited"});

const SizeParameter kMaxReadRequest =
    declare("hca.pcie.max_read_request", "512B",
            "The maximum size of one read request, which uses one tag. It must be a power of two.")
        .between("128B", "4KiB");

const IntegerParameter kTags =
    declare("hca.pcie.tags", "unlimited", "The maximum number of outstanding read requests.")
        .between("1", "16384")
        .or_word("unlimited");

const DurationParameter kReadLatency =
    declare("hca.pcie.read_latency", "0ns",
            "The round-trip time of a read from host memory, without the time of its packets "
            "(TLPs) on the link. A doorbell or a posted write takes half of this.")
        .between("0ns", "1s");

const DurationParameter kRequestLatency =
    declare("hca.pcie.request_latency", "0ns",
            "The time that the DMA engine takes to make a read request, once it has both the read "
            "and a free tag.")
        .between("0ns", "1ms");

const DurationParameter kRequestInterval =
    declare("hca.pcie.request_interval", "0ns",
            "The minimum time between two read requests of the DMA engine.")
        .between("0ns", "1ms");

constexpr Bytes kRequestHeaderBytes = 16;  // with a 64-bit address
constexpr Bytes kCompletionHeaderBytes = 12;

/// From generation 6, the link uses flits, which have their own bytes for checks and updates.
bool uses_flits(const PcieConfig& config) { return config.generation >= 6; }

/// Returns the bytes that the link layer adds to each TLP: framing, a sequence number and an LCRC.
Bytes link_layer_bytes(const PcieConfig& config) { return uses_flits(config) ? 0 : 8; }

Bytes power_of_two(const Settings& settings, const SizeParameter& parameter) {
  const Bytes bytes = settings.get(parameter);
  if (__builtin_popcountll(bytes) == 1) return bytes;
  throw settings.error(parameter,
                       {"PCIe has only powers of two", "use 128B, 256B, 512B, 1KiB, 2KiB or 4KiB"});
}

/// Returns the symbol times between a receiver's acknowledgements, and between its credit updates.
double update_interval(int lanes, Bytes max_payload_bytes) {
  const bool is_small = max_payload_bytes <= 256;
  const double factor = lanes >= 16 ? (is_small ? 3 : 2) : !is_small ? 1 : lanes == 8 ? 2.5 : 1.4;
  return std::floor(static_cast<double>(max_payload_bytes + 28) * factor / lanes + 115);
}

}  // namespace

PcieConfig PcieConfig::from(const Settings& settings) {
  const std::string generation = settings.get(kGeneration);
  return {generation == "unlimited" ? std::nullopt : std::optional(std::stoi(generation)),
          std::stoi(settings.get(kLanes)),
          power_of_two(settings, kMaxPayload),
          power_of_two(settings, kMaxReadRequest),
          settings.find(kTags),
          settings.get(kReadLatency),
          settings.get(kRequestLatency),
          settings.get(kRequestInterval)};
}

double PcieConfig::usable_rate() const {
  const double raw = 8e9 * (1 << (generation.value() - 3)) * lanes;
  if (uses_flits(*this)) return raw * 236 / 256;
  // Subtract two 8-byte DLLPs per interval, and a 4-symbol SKP ordered set per 1,538 symbols.
  return raw * (128.0 / 130) * (1 - 16 / update_interval(lanes, max_payload_bytes) - 4.0 / 1538);
}

PcieLink::PcieLink(const PcieConfig& config)
    : config_(config),
      ps_per_byte_(config.generation ? 8 * kSecond / config.usable_rate() : 0),
      request_ps_(std::llround(static_cast<double>(kRequestHeaderBytes + link_layer_bytes(config)) *
                               ps_per_byte_)),
      request_spacing_ps_(std::max(request_ps_, config.request_interval_ps)),
      full_completion_ps_(wire_ps(config.max_read_request_bytes, kCompletionHeaderBytes)) {}

Picoseconds PcieLink::read(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps) {
  TaggedReads shipped(config_);
  return own_engine_ ? read_with(*own_engine_, bytes, path, earliest_ps)
                     : read_with(shipped, bytes, path, earliest_ps);
}

template <class Engine>
Picoseconds PcieLink::read_with(Engine& engine, Bytes bytes, const MemoryPath& path,
                                Picoseconds earliest_ps) {
  const auto request_time = [&](Picoseconds from_ps) {
    return engine.request_time(tags_free_ps_.size(), from_ps,
                               tags_free_ps_.empty() ? kNever : tags_free_ps_.front());
  };
  Picoseconds arrival_ps = earliest_ps;
  if (bytes > 0) engine.start_read(bytes, earliest_ps);
  while (bytes > 0) {
    while (!tags_free_ps_.empty() && tags_free_ps_.front() <= earliest_ps) tags_free_ps_.pop();
    Picoseconds ready_ps = request_time(earliest_ps);
    while (ready_ps == kNever) ready_ps = request_time(tags_free_ps_.pop());
    earliest_ps = ready_ps;
    const Picoseconds sent_ps = send_request(earliest_ps);
    const Bytes asked = engine.next_request_bytes(tags_free_ps_.size(), bytes);
    bytes -= asked;
    arrival_ps = return_data(asked, path, sent_ps + path.read_latency_ps);
    if (config_.tags) tags_free_ps_.push(arrival_ps);
    tag_time_ps_ += arrival_ps - (sent_ps - request_ps_);
  }
  return arrival_ps;
}

Picoseconds PcieLink::write(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps) {
  const Picoseconds time_ps = wire_ps(bytes, kRequestHeaderBytes);
  busy_to_host_ps_ += time_ps;
  return writes_free_ps_ =
             end_of(bytes, time_ps, path, std::max(earliest_ps, writes_free_ps_), slowed_[0]);
}

/// The write does not wait behind the completions that are already scheduled. Its time delays the
/// later completions instead.
Picoseconds PcieLink::receive_write(Bytes bytes, Picoseconds now) {
  const Picoseconds time_ps = wire_ps(bytes, kRequestHeaderBytes);
  busy_from_host_ps_ += time_ps;
  completions_free_ps_ = std::max(completions_free_ps_, now) + time_ps;
  return time_ps;
}

/// A read request does not wait behind a backlog of writes. Its time delays the later writes
/// instead.
Picoseconds PcieLink::send_request(Picoseconds earliest_ps) {
  busy_to_host_ps_ += request_ps_;
  writes_free_ps_ += request_ps_;
  ++requests_;
  const Picoseconds start_ps =
      std::max(earliest_ps + config_.request_latency_ps, requests_free_ps_);
  requests_free_ps_ = start_ps + request_spacing_ps_;
  return start_ps + request_ps_;
}

Picoseconds PcieLink::return_data(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps) {
  const Picoseconds time_ps = bytes == config_.max_read_request_bytes
                                  ? full_completion_ps_
                                  : wire_ps(bytes, kCompletionHeaderBytes);
  busy_from_host_ps_ += time_ps;
  return completions_free_ps_ =
             end_of(bytes, time_ps, path, std::max(earliest_ps, completions_free_ps_), slowed_[1]);
}

Picoseconds PcieLink::wire_ps(Bytes bytes, Bytes header_bytes) const {
  const Bytes overhead_bytes = header_bytes + link_layer_bytes(config_);
  const Bytes tlps =
      (bytes + config_.max_payload_bytes - 1) >> __builtin_ctzll(config_.max_payload_bytes);
  return static_cast<Picoseconds>(static_cast<double>(bytes + tlps * overhead_bytes) *
                                  ps_per_byte_) +
         (ps_per_byte_ > 0 ? 1 : 0);
}

Picoseconds PcieLink::slowed_end_of(Bytes bytes, Picoseconds wire_ps, const MemoryPath& path,
                                    Picoseconds start_ps, Slowed& slowed) const {
  Picoseconds time_ps = wire_ps;
  if (path.rate) {
    slowed.by_path_ps += time_to_send(bytes, *path.rate);
    time_ps = std::max(time_ps, time_to_send(bytes, *path.rate));
  }
  Picoseconds end_ps = start_ps + time_ps;
  for (const SlowdownInterval& slowdown : slowdowns_) {  // in order of start
    if (end_ps - time_ps < slowdown.start_ps || end_ps - time_ps >= slowdown.end_ps) continue;
    const Picoseconds slow_end_ps =
        slowdown.rate ? end_ps - time_ps + time_to_send(bytes, *slowdown.rate) : kNever;
    const Picoseconds later_ps = std::max(end_ps, std::min(slow_end_ps, slowdown.end_ps + time_ps));
    if (later_ps > end_ps) slowed.by_host_ps += later_ps - (end_ps - time_ps);
    end_ps = later_ps;
  }
  return end_ps;
}

}  // namespace weft
