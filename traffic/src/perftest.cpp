// The patterns `bandwidth` and `latency`, which do what perftest's ib_*_bw and ib_*_lat do, from
// host 1 to host 0. Each runs its sizes one after another, and adds a row to its table for each
// size.

#include <algorithm>

#include <weft/base/distribution.hpp>

#include "message_size.hpp"

namespace weft {
namespace {

const IntegerParameter kIterations =
    declare("traffic.*.iterations", "1000",
            "For `bandwidth`, the messages of each size on each queue pair. For `latency`, the "
            "round trips of each size.")
        .between("1", "1000000000")
        .when("traffic.*.pattern", {"bandwidth", "latency"});

const IntegerParameter kOutstanding =
    declare("traffic.*.outstanding", "128",
            "Messages that each queue pair keeps posted; `latency` takes only 1.")
        .between("1", "65536")
        .default_when("traffic.*.pattern", "latency", "1")
        .when("traffic.*.pattern", {"bandwidth", "latency"});

const IntegerParameter kQueuePairs =
    declare("traffic.*.queue_pairs", "1", "Queue pairs in each direction.")
        .between("1", "65536")
        .when("traffic.*.pattern", {"bandwidth"});

const FlagParameter kBidirectional =
    declare("traffic.*.bidirectional", "false",
            "Host 0 also sends to host 1, and the table gives the sum of both directions.")
        .when("traffic.*.pattern", {"bandwidth"});

const Metric kLatency(
    "perftest_latency_ns",
    "The median latency of a `latency` source's last size, as perftest reports it. This is half "
    "the round trip, or the whole round trip for a read or an atomic.",
    Metric::Scope::kSources);

constexpr std::int64_t kMaxPosted = 4'000'000;

/// The common part of both patterns: a list of sizes, and a table of results.
class Perftest : public Source {
 public:
  /// The direction of the messages is ignored. It matters little, because only two hosts take part.
  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const final {
    for (const Message& sized : prototypes_)
      note(Demand::of(sized, ratio(message_count().value(), size_count())).waiting());
    return true;
  }

 protected:
  Perftest(const SourceContext& context, std::vector<Table::Column> columns)
      : prototypes_(sized_prototypes(context)),
        iterations_(context.settings.get(kIterations, context.names)),
        table_{context.names.front(), std::move(columns)} {
    for (Message& prototype : prototypes_) {
      prototype.source = 1;
      prototype.shares_queue_pair = true;
      context.fabric.check(prototype);
    }
  }

  bool has_size_left() const { return table_.rows.size() < prototypes_.size(); }
  Message prototype() const { return prototypes_[table_.rows.size()]; }
  std::int64_t size_count() const { return static_cast<std::int64_t>(prototypes_.size()); }
  std::int64_t iterations() const { return iterations_; }
  const Table& table() const { return table_; }

  /// Ends the current size.
  void add_row(std::int64_t count, std::vector<double> figures) {
    figures.insert(figures.begin(),
                   {static_cast<double>(prototype().bytes), static_cast<double>(count)});
    table_.rows.push_back(std::move(figures));
    table_.is_whole = !has_size_left();
  }

 private:
  std::vector<Message> prototypes_;
  std::int64_t iterations_;
  Table table_;
};

class Bandwidth final : public Perftest {
 public:
  explicit Bandwidth(const SourceContext& context)
      : Perftest(context, {{"size_bytes", "#bytes"},
                           {"iterations", "#iterations"},
                           {"bandwidth_gbps", "BW average[Gb/sec]", 2},
                           {"bandwidth_mib_per_s", "BW average[MiB/sec]", 2},
                           {"message_rate_mpps", "MsgRate[Mpps]", 6}}),
        queue_pairs_(context.settings.get(kQueuePairs, context.names)),
        streams_(queue_pairs_ * (context.settings.get(kBidirectional, context.names) ? 2 : 1)),
        outstanding_(std::min(iterations(), context.settings.get(kOutstanding, context.names))) {
    if (streams_ * outstanding_ > kMaxPosted) {
      throw ValueError("more than 4,000,000 messages would be posted at once",
                       "lower outstanding or queue_pairs");
    }
    begin_size(prototype().start_ps, opening_);
  }

  std::optional<Message> next() override {
    if (opened_ == opening_.size()) return std::nullopt;
    return opening_[opened_++];
  }

  void on_finished(const Message& message, bool completed, Picoseconds now,
                   std::vector<Message>& answers) override {
    completed_ += completed ? 1 : 0;
    const auto stream =
        static_cast<std::size_t>(message.channel + (message.source == 1 ? 0 : queue_pairs_));
    if (posted_[stream] < iterations()) answers.push_back(post(stream));
    if (++finished_ < streams_ * iterations()) return;
    const double messages_per_second = ratio(completed_, now - started_ps_) * kSecond;
    const double bytes_per_second = messages_per_second * static_cast<double>(message.bytes);
    add_row(completed_,
            {bytes_per_second * 8e-9, bytes_per_second / (1 << 20), messages_per_second * 1e-6});
    if (has_size_left()) begin_size(now, answers);
  }

  std::optional<std::int64_t> message_count() const override {
    return size_count() * streams_ * iterations();
  }

  void report(const std::string& /*prefix*/, Metrics& /*metrics*/,
              std::vector<Table>& tables) const override {
    tables.push_back(table());
  }

 private:
  void begin_size(Picoseconds now, std::vector<Message>& messages) {
    started_ps_ = now;
    finished_ = completed_ = 0;
    posted_.assign(static_cast<std::size_t>(streams_), 0);
    for (std::size_t stream = 0; stream < posted_.size(); ++stream) {
      for (std::int64_t i = 0; i < outstanding_; ++i) messages.push_back(post(stream));
    }
  }

  Message post(std::size_t stream) {
    ++posted_[stream];
    Message message = prototype();
    message.channel = static_cast<std::uint32_t>(static_cast<std::int64_t>(stream) % queue_pairs_);
    if (static_cast<std::int64_t>(stream) >= queue_pairs_)
      std::swap(message.source, message.destination);
    return message;
  }

  std::int64_t queue_pairs_;
  std::int64_t streams_;
  std::int64_t outstanding_;
  std::vector<Message> opening_;
  std::size_t opened_ = 0;
  // by stream: the messages of this size that have been posted
  std::vector<std::int64_t> posted_;
  std::int64_t finished_ = 0;
  std::int64_t completed_ = 0;
  Picoseconds started_ps_ = 0;
};

/// A ping-pong, in which each host answers as soon as it sees the other host's message. A read
/// needs no answer, so each read is posted when the previous read completes.
class Latency final : public Perftest {
 public:
  explicit Latency(const SourceContext& context)
      : Perftest(context, {{"size_bytes", "#bytes"},
                           {"iterations", "#iterations"},
                           {"min_us", "t_min[usec]", 3},
                           {"max_us", "t_max[usec]", 3},
                           {"typical_us", "t_typical[usec]", 3},
                           {"mean_us", "t_avg[usec]", 3},
                           {"p99_us", "99% percentile[usec]", 3}}),
        is_read_(context.prototype.operation == Operation::kRead),
        started_ps_(context.prototype.start_ps) {
    if (context.settings.get(kOutstanding, context.names) != 1) {
      throw context.settings.error(kOutstanding,
                                   {"a latency test has one message at a time", "remove the key"},
                                   context.names);
    }
  }

  std::optional<Message> next() override {
    if (std::exchange(has_opened_, true)) return std::nullopt;
    return ping();
  }

  void on_finished(const Message& /*message*/, bool completed, Picoseconds now,
                   std::vector<Message>& answers) override {
    if (is_read_ && completed) end_round(now, answers);
  }

  void on_received(const Message& message, Picoseconds now,
                   std::vector<Message>& answers) override {
    if (message.source == 0) return end_round(now, answers);
    Message& pong = answers.emplace_back(ping());
    std::swap(pong.source, pong.destination);
  }

  std::optional<std::int64_t> message_count() const override {
    return size_count() * iterations() * (is_read_ ? 1 : 2);
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    if (!has_size_left()) metrics.set(kLatency, typical_ns_, prefix);
    tables.push_back(table());
  }

 private:
  Message ping() const {
    Message message = prototype();
    message.tells_receiver = !is_read_;
    return message;
  }

  void end_round(Picoseconds now, std::vector<Message>& answers) {
    samples_ns_.add(in_ns(now - std::exchange(started_ps_, now)) / (is_read_ ? 1 : 2));
    if (samples_ns_.count() == iterations()) {
      typical_ns_ = samples_ns_.percentile(50);
      add_row(iterations(), {samples_ns_.min() / 1000, samples_ns_.max() / 1000, typical_ns_ / 1000,
                             samples_ns_.mean() / 1000, samples_ns_.percentile(99) / 1000});
      samples_ns_ = {};
    }
    if (has_size_left()) answers.push_back(ping());
  }

  bool is_read_;
  bool has_opened_ = false;
  Picoseconds started_ps_;
  Distribution samples_ns_;
  double typical_ns_ = 0;
};

const Patterns::Shipped kBandwidth("bandwidth", [](SourceContext& context) {
  return std::make_unique<Bandwidth>(context);
});
const Patterns::Shipped kLatencyPattern("latency", [](SourceContext& context) {
  return std::make_unique<Latency>(context);
});

}  // namespace
}  // namespace weft
