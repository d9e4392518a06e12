// A source written for release 0.1, which wraps a shipped source and forwards only 0.1's calls.

#include "seams/run_here.hpp"

namespace weft {
namespace {

class Wrapper final : public Source {
 public:
  explicit Wrapper(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  void attach(Runtime& runtime) override { inner_->attach(runtime); }
  std::optional<Message> next() override { return inner_->next(); }
  void on_sent(const Message& message, std::vector<Message>& answers) override {
    inner_->on_sent(message, answers);
  }
  void on_finished(const Message& message, bool completed, Picoseconds now,
                   std::vector<Message>& answers) override {
    inner_->on_finished(message, completed, now, answers);
  }
  void on_received(const Message& message, Picoseconds now,
                   std::vector<Message>& answers) override {
    inner_->on_received(message, now, answers);
  }
  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    inner_->report(prefix, metrics, tables);
  }
  std::optional<std::int64_t> message_count() const override { return inner_->message_count(); }

 private:
  std::unique_ptr<Source> inner_;
};

Metrics run_wrapped(const std::string& toml) {
  RunPlan plan(Scenario::parse(toml));
  auto& source = plan.sources.front().source;
  source = std::make_unique<Wrapper>(std::move(source));
  Testbench bench("bench", std::move(plan));
  return run_alone(bench).metrics;
}

}  // namespace

/// In a ring of n, each rank sends 2 (n - 1) / n of each buffer.
TEST(WrappedSource, RunsACollective) {
  const Metrics metrics = run_wrapped(R"(
    fabric.hosts = 4
    traffic.t = { pattern = "all_reduce", algorithm = "ring", size = ["1MiB", "2MiB"], verify = true })");
  EXPECT_EQ(metrics.at("traffic.t.sent_bytes"), 6 * (3 << 20));
  EXPECT_EQ(metrics.at("data.wrong_bytes"), 0);
  EXPECT_TRUE(metrics.find("traffic.t.time_ns"));
}

/// In 100 us a 400 Gb/s link carries 5 MB, which is 75 such messages with their headers.
TEST(WrappedSource, RunsSaturatedUniformTraffic) {
  const Metrics metrics = run_wrapped(R"(
    stop = "100us"
    fabric.hosts = 2
    traffic.t = { pattern = "uniform", size = "64KiB", load = 1 })");
  EXPECT_NEAR(metrics.at("flows.completed"), 2 * 75, 2 * 4);
}

}  // namespace weft
