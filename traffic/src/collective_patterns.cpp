// The patterns that do what nccl-tests does: one collective, once for each of a list of sizes.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/collective_sweep.hpp>

#include "job.hpp"
#include "message_size.hpp"

namespace weft {
namespace {

const Metric kAlgorithmRate("algbw_gbytes_per_s",
                            "The algorithm bandwidth: a collective's size divided by its time.",
                            Metric::Scope::kSources);
const Metric kBusRate("busbw_gbytes_per_s",
                      "The bus bandwidth: the algorithm bandwidth times nccl-tests' factor for the "
                      "collective. Under `sharp` or with NVLink it can exceed the link's rate.",
                      Metric::Scope::kSources);
const Metric kWireRate("wirebw_gbytes_per_s",
                       "The bytes of data packets, with headers, from the adapter that sent most, "
                       "divided by the collective's time.",
                       Metric::Scope::kSources);

/// nccl-tests rounds each rank's block down to a multiple of 16 B. A smaller block is left as it is
/// here, because rounding would make it empty.
Bytes aligned_size(Collective collective, Bytes bytes, Rank ranks) {
  const Bytes unit_bytes = 16 * ranks;
  return has_blocks(collective) && bytes >= unit_bytes ? bytes / unit_bytes * unit_bytes : bytes;
}

class CollectiveTest final : public Job, public CollectiveSweep {
 public:
  CollectiveTest(const SourceContext& context, Collective collective)
      : Job(context, JobOptions(context)),
        name_(context.names.front()),
        collective_(collective),
        group_(add_communicator(options().hosts, false, "collectives")),
        started_ps_(start_ps()),
        before_(options().hosts.size()),
        servers_(context.fabric.servers) {
    check_algorithm();
    if (is_barrier() && verifies())
      throw ValueError("a barrier has no data to verify", "remove verify");
    for (const Message& sized : sized_prototypes(context)) {
      calls_.push_back(
          {collective, is_barrier() ? 0 : aligned_size(collective, sized.bytes, ranks())});
      declare_call(group_, calls_.back(), context.fabric);
    }
    end_declarations(context.fabric);
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    Job::report(prefix, metrics, tables);
    tables.push_back(with_methods(table()));
    if (!has_ended()) return;
    const Row& last = rows_.back();
    metrics.set(job_time_metric(), last.time_ns, prefix);
    if (is_barrier()) return;
    metrics.set(kAlgorithmRate, last.algorithm_rate(), prefix);
    metrics.set(kBusRate, last.algorithm_rate() * bus_factor(collective_, ranks()), prefix);
    metrics.set(kWireRate, last.wire_bytes / last.time_ns, prefix);
  }

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (const Call& each : calls_) forecast_calls(group_, each, 1, note);
    return true;
  }

  std::string description() const override {
    return fmt::format("{}{} by {} on {} ranks",
                       method_of(group_, calls_.front()).is_hierarchical ? "hierarchical " : "",
                       name_of(collective_), algorithm_text(), ranks());
  }

  Collective collective() const override { return collective_; }
  const std::vector<HostId>& hosts_by_rank() const override { return options().hosts; }
  CollectiveMethod method_at(Bytes bytes) const override {
    return method_of(group_, {collective_, aligned_size(collective_, bytes, ranks())});
  }

 private:
  struct Row {
    double bytes;
    double elements;
    double time_ns;
    double wire_bytes;
    double wrong_elements;
    CollectiveMethod method;

    double algorithm_rate() const { return bytes / time_ns; }
  };

  bool is_barrier() const { return collective_ == Collective::kBarrier; }
  Rank ranks() const { return static_cast<Rank>(options().hosts.size()); }

  void check_algorithm() const {
    if (library().can_do(options().algorithm, collective_)) return;
    std::vector<std::string> able;
    for (const std::string& other : CollectiveLibraries::traits(options().library).algorithms) {
      if (library().can_do(other, collective_)) able.push_back(other);
    }
    throw ValueError(fmt::format("there is no {} by {}", name_of(collective_), options().algorithm),
                     "set the algorithm to " + list_alternatives(able));
  }

  void begin() override {
    for (Rank rank = 0; rank < ranks(); ++rank) {
      before_[rank] = all_ranks().tally_of(rank);
      all_ranks().at(rank, std::max(runtime().now(), started_ps_ + options().delay_of(rank)),
                     [this, rank] {
                       call(group_, rank, calls_[rows_.size()],
                            [this, rank] { all_ranks().arrive(rank, [this] { end_size(); }); });
                     });
    }
  }

  void end_size() {
    const Call& finished = calls_[rows_.size()];
    const Bytes element_bytes = options().reduction.format.bytes;
    const std::int64_t elements = finished.elements(element_bytes, ranks());
    std::map<HostId, Bytes> wire_bytes_by_adapter;
    Bytes wire_bytes = 0;
    Bytes wrong_bytes = 0;
    for (Rank rank = 0; rank < ranks(); ++rank) {
      const CollectiveTally& tally = all_ranks().tally_of(rank);
      Bytes& of_adapter = wire_bytes_by_adapter[servers_.adapter_of(options().hosts[rank])];
      wire_bytes = std::max(wire_bytes, of_adapter += tally.wire_bytes - before_[rank].wire_bytes);
      wrong_bytes += tally.wrong_bytes - before_[rank].wrong_bytes;
    }
    rows_.push_back({static_cast<double>(elements * element_bytes),
                     ratio(elements, has_blocks(collective_) ? ranks() : 1),
                     in_ns(runtime().now() - started_ps_), static_cast<double>(wire_bytes),
                     ratio(wrong_bytes, element_bytes), method_of(group_, finished)});
    started_ps_ = runtime().now();
    if (rows_.size() < calls_.size()) return begin();
    end();
  }

  Table table() const {
    Table table{name_, {{"time_us", "time(us)", 2}}, {}, has_ended(), description()};
    if (is_barrier()) {
      for (const Row& row : rows_) table.rows.push_back({row.time_ns / 1000});
      return table;
    }
    table.columns = {{"size_bytes", "size(B)"},
                     {"count", "count"},
                     table.columns.front(),
                     {"algbw_gbytes_per_s", "algbw(GB/s)", 2},
                     {"busbw_gbytes_per_s", "busbw(GB/s)", 2},
                     {"wirebw_gbytes_per_s", "wirebw(GB/s)", 2}};
    if (verifies()) table.columns.push_back({"wrong", "#wrong"});
    const bool reduces = combines_elements(collective_);
    const Reduction& reduction = options().reduction;
    table.labels = {
        {2, "type", reduction.format.name},
        {2, "redop", reduces ? kOperatorNames[static_cast<std::size_t>(reduction.op)] : "none"},
        {2, "root", collective_ == Collective::kBroadcast ? "0" : "-1"}};
    for (const Row& row : rows_) {
      table.rows.push_back({row.bytes, row.elements, row.time_ns / 1000, row.algorithm_rate(),
                            row.algorithm_rate() * bus_factor(collective_, ranks()),
                            row.wire_bytes / row.time_ns, row.wrong_elements});
      table.rows.back().resize(table.columns.size());
    }
    return table;
  }

  /// Adds columns for the algorithm, the protocol and the channels, if the library chooses them for
  /// each size.
  Table with_methods(Table table) const {
    if (method_of(group_, calls_.front()).protocol.empty()) return table;
    Table::Column algorithms{"algorithm", "algorithm"};
    Table::Column protocols{"protocol", "protocol"};
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const CollectiveMethod& method = rows_[index].method;
      algorithms.words.push_back(method.algorithm);
      protocols.words.push_back(method.protocol);
      const auto word = static_cast<double>(index);
      table.rows[index].insert(table.rows[index].end(),
                               {word, word, static_cast<double>(method.channels)});
    }
    table.columns.insert(table.columns.end(), {algorithms, protocols, {"channels", "channels"}});
    return table;
  }

  std::string name_;
  Collective collective_;
  CommunicatorId group_;
  std::vector<Call> calls_;
  std::vector<Row> rows_;
  Picoseconds started_ps_;
  std::vector<CollectiveTally> before_;  ///< by rank: the tallies when the present size began
  ServerHardware servers_;
};

const std::vector<Patterns::Entry> kPatterns = [] {
  std::vector<Patterns::Entry> entries;
  for (std::size_t index = 0; index < kCollectiveNames.size(); ++index) {
    entries.emplace_back(kCollectiveNames[index], [index](SourceContext& context) {
      return std::make_unique<CollectiveTest>(context, static_cast<Collective>(index));
    });
  }
  return entries;
}();

}  // namespace
}  // namespace weft
