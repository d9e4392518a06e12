#include "repeated_atomics.hpp"

#include <algorithm>
#include <map>

#include "program_source.hpp"

namespace weft {
namespace {

const IntegerParameter kAtomicsEach =
    declare("traffic.*.atomics", "1",
            "The number of atomics that take the place of each of the pattern's messages. They use "
            "one queue pair.")
        .between("1", "1000000000")
        .when(traffic_is_atomic())
        .when("traffic.*.pattern", {"flows", "incast", "permutation", "shift"});

const IntegerParameter kAtomicsPosted =
    declare("traffic.*.atomics_posted", "16",
            "How many of those atomics a host keeps posted at once.")
        .between("1", "65536")
        .unless("traffic.*.atomics", {"1"});

constexpr std::int64_t kMaxAtomicsPosted = 4'000'000;

/// Posts another atomic whenever one ends. A message's tag is the index of its Run.
class AtomicPoster final : public HostProgram {
 public:
  AtomicPoster(HostId host, std::int64_t each, std::int64_t posted)
      : HostProgram(host), each_(each), posted_(posted) {}

  void add(Message message) {
    message.tag = runs_.size();
    if (!std::exchange(message.shares_queue_pair, true))
      message.channel = ~static_cast<std::uint32_t>(runs_.size());
    runs_.push_back({message, each_});
  }

  void begin(HostRuntime& runtime) override {
    for (Run& run : runs_) {
      runtime.at(run.message.start_ps, [this, &runtime, &run] {
        for (std::int64_t i = 0; i < posted_; ++i) post(runtime, run);
      });
    }
  }

  void on_finished(HostRuntime& runtime, const Message& message, bool /*completed*/) override {
    post(runtime, runs_[message.tag]);
  }

  void forecast(const DemandSink& note) const {
    for (const Run& run : runs_) {
      Demand demand = Demand::of(run.message, static_cast<double>(each_)).waiting();
      demand.has_few_connections = true;
      note(demand);
    }
  }

 private:
  struct Run {
    Message message;
    std::int64_t left;
  };

  static void post(HostRuntime& runtime, Run& run) {
    if (run.left == 0) return;
    --run.left;
    runtime.start(run.message);
  }

  std::int64_t each_;
  std::int64_t posted_;
  std::vector<Run> runs_;
};

class RepeatedAtomics final : public ProgramSource {
 public:
  RepeatedAtomics(const SourceContext& context, const std::vector<Message>& messages,
                  std::int64_t each)
      : ProgramSource(context.prototype.start_ps),
        count_(each * static_cast<std::int64_t>(messages.size())) {
    const std::int64_t posted = std::min(each, context.settings.get(kAtomicsPosted, context.names));
    if (count_ / each * posted > kMaxAtomicsPosted)
      throw ValueError("more than 4,000,000 atomics would be posted at once",
                       "lower atomics_posted");
    for (const Message& message : messages) {
      if (message.tag != 0)
        throw ValueError("several atomics cannot have a flow's identity", "remove identity");
      posters_.try_emplace(message.source, message.source, each, posted).first->second.add(message);
    }
  }

  std::optional<std::int64_t> message_count() const override { return count_; }

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (const auto& poster : posters_) poster.second.forecast(note);
    return true;
  }

 private:
  std::vector<HostProgram*> programs() override {
    std::vector<HostProgram*> all;
    for (auto& poster : posters_) all.push_back(&poster.second);
    return all;
  }

  std::int64_t count_;
  std::map<HostId, AtomicPoster> posters_;
};

}  // namespace

std::unique_ptr<Source> repeat_atomics(const SourceContext& context,
                                       const std::vector<Message>& messages) {
  const std::int64_t each = context.settings.get(kAtomicsEach, context.names);
  return each == 1 ? nullptr : std::make_unique<RepeatedAtomics>(context, messages, each);
}

}  // namespace weft
