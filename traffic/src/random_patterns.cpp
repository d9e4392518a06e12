// The patterns that send to random hosts, generated as the run goes.

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include <weft/traffic/detail/size_distribution.hpp>

#include "load.hpp"
#include "message_size.hpp"
#include "program_source.hpp"

namespace weft {
namespace {

const PathParameter kCdf =
    declare("traffic.*.cdf", "", "A file with the distribution of flow sizes.")
        .when("traffic.*.pattern", {"poisson"});

const SizeParameter kCdfUnit =
    declare("traffic.*.cdf_unit", "auto",
            "The unit of the sizes in the `cdf` file. `auto` is a byte if the file has two "
            "columns, and pHost's packet of 1,460 B if it has three.")
        .between("1B", "1GiB")
        .or_word("auto")
        .when("traffic.*.pattern", {"poisson"});

const IntegerParameter kCount =
    declare("traffic.*.count", "1000",
            "The total number of flows from all hosts. `unlimited` goes on until `stop`.")
        .between("1", "1000000000000")
        .or_word("unlimited")
        .when("traffic.*.pattern", {"poisson"});

HostId other_host(HostId source, std::size_t hosts, Random& random) {
  return static_cast<HostId>((source + 1 + random.below(hosts - 1)) % hosts);
}

/// The Poisson arrivals of all hosts, merged into one process. It picks each sender in proportion
/// to that host's rate.
class PoissonSource final : public Source {
 public:
  PoissonSource(const SourceContext& context, const Message& prototype, SizeDistribution sizes,
                std::optional<std::int64_t> count)
      : start_ps_(prototype.start_ps),
        message_(prototype),
        sizes_(std::move(sizes)),
        count_(count),
        random_(context.random) {
    const std::vector<BitsPerSecond>& rates = context.fabric.host_rates;
    std::partial_sum(rates.begin(), rates.end(), std::back_inserter(rate_sums_));
    const double mean_wire_bytes = sizes_.mean_of([&](Bytes bytes) {
      message_.bytes = bytes;
      return static_cast<double>(context.fabric.wire_bytes(message_));
    });
    mean_gap_ps_ = mean_wire_bytes * ratio(8 * kSecond, rate_sums_.back()) / load_of(context);
  }

  std::optional<Message> next() override {
    if (count_ && made_ == *count_) return std::nullopt;
    ++made_;
    // The fraction of a picosecond is carried over, because the gaps in a large fabric are only a
    // few picoseconds.
    fraction_ps_ = std::min(fraction_ps_ + random_.exponential(mean_gap_ps_), double{kLatestTime});
    const auto whole_ps = static_cast<Picoseconds>(fraction_ps_);
    fraction_ps_ -= static_cast<double>(whole_ps);
    message_.start_ps = std::min(message_.start_ps + whole_ps, kLatestTime);

    const auto draw =
        static_cast<BitsPerSecond>(random_.below(static_cast<std::uint64_t>(rate_sums_.back())));
    message_.source = static_cast<HostId>(
        std::upper_bound(rate_sums_.begin(), rate_sums_.end(), draw) - rate_sums_.begin());
    message_.destination = other_host(message_.source, rate_sums_.size(), random_);
    message_.bytes = sizes_.quantile(random_.fraction());
    return message_;
  }

  bool couples_hosts() const override { return false; }
  std::optional<std::int64_t> message_count() const override { return count_; }
  std::vector<std::string> input_warnings() const override { return sizes_.warnings(); }

  bool forecast(Picoseconds stop_ps, const DemandSink& note) const override {
    const double messages = std::min(static_cast<double>(count_.value_or(kUnlimited)),
                                     static_cast<double>(stop_ps - start_ps_) / mean_gap_ps_);
    const double mean_bytes =
        sizes_.mean_of([](Bytes bytes) { return static_cast<double>(bytes); });
    for (HostId host = 0; host < rate_sums_.size(); ++host) {
      const BitsPerSecond rate =
          rate_sums_[host] - (host == 0 ? BitsPerSecond{0} : rate_sums_[host - 1]);
      note({host, host, mean_bytes, messages * ratio(rate, rate_sums_.back()), start_ps_,
            Demand::Goal::kAnyHost});
    }
    return true;
  }

 private:
  Picoseconds start_ps_;
  Message message_;
  SizeDistribution sizes_;
  std::optional<std::int64_t> count_;
  Random random_;
  std::vector<BitsPerSecond> rate_sums_;
  double mean_gap_ps_ = 0;
  double fraction_ps_ = 0;
  std::int64_t made_ = 0;
};

/// Posts a new message from its host as soon as the previous message has been sent.
class BackloggedSender final : public HostProgram {
 public:
  BackloggedSender(HostId host, const Message& prototype, HostId hosts, std::uint64_t seed)
      : HostProgram(host), prototype_(prototype), hosts_(hosts), random_(seed, "destinations") {}

  void begin(HostRuntime& runtime) override {
    Message message = prototype_;
    message.source = host();
    message.destination = other_host(host(), hosts_, random_);
    runtime.start(message);
  }

  void on_sent(HostRuntime& runtime, const Message& /*message*/) override { begin(runtime); }

 private:
  const Message& prototype_;
  HostId hosts_;
  Random random_;
};

class BackloggedSource final : public ProgramSource {
 public:
  BackloggedSource(const SourceContext& context, const Message& prototype)
      : ProgramSource(prototype.start_ps), prototype_(prototype) {
    Random seeds = context.random;
    for (HostId host = 0; host < context.fabric.host_count(); ++host)
      senders_.emplace_back(host, prototype_, context.fabric.host_count(), seeds.bits());
  }

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (const BackloggedSender& sender : senders_)
      note({sender.host(), sender.host(), static_cast<double>(prototype_.bytes),
            static_cast<double>(kUnlimited), prototype_.start_ps, Demand::Goal::kAnyHost});
    return true;
  }

 private:
  std::vector<HostProgram*> programs() override {
    std::vector<HostProgram*> all;
    for (BackloggedSender& sender : senders_) all.push_back(&sender);
    return all;
  }

  Message prototype_;
  std::deque<BackloggedSender> senders_;
};

void check_largest(const SourceContext& context, Bytes bytes) {
  Message message = context.prototype;
  message.bytes = bytes;
  const HostId last = context.fabric.has_parts ? context.fabric.host_count() - 1 : 1;
  for (message.destination = 1; message.destination <= last; ++message.destination)
    context.fabric.check(message);
}

void require_stop_time(const SourceContext& context) {
  if (context.fabric.has_stop_time) return;
  throw ValueError("this traffic never ends", R"(set a top-level stop, as in stop = "1ms")");
}

const Patterns::Shipped kUniform("uniform", [](SourceContext& context) -> std::unique_ptr<Source> {
  require_stop_time(context);
  Message prototype = sized_prototype(context);
  prototype.shares_queue_pair = true;
  check_largest(context, prototype.bytes);
  if (load_of(context) == 1) {
    return std::make_unique<BackloggedSource>(context, prototype);
  }
  return std::make_unique<PoissonSource>(context, prototype, SizeDistribution(prototype.bytes),
                                         std::nullopt);
});

const Patterns::Shipped kPoisson("poisson", [](SourceContext& context) {
  const auto count = context.settings.find(kCount, context.names);
  if (!count) require_stop_time(context);
  RowReader rows = open_rows(context.settings, kCdf, context.names);
  SizeDistribution sizes(rows, context.settings.find(kCdfUnit, context.names));
  check_largest(context, sizes.quantile(1));
  if (context.prototype.is_atomic()) check_largest(context, sizes.quantile(0));
  return std::make_unique<PoissonSource>(context, context.prototype, std::move(sizes), count);
});

}  // namespace
}  // namespace weft
