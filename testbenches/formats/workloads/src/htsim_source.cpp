#include <weft/workloads/detail/htsim_matrix.hpp>

namespace weft {
namespace {

/// Counts the firings of a matrix's triggers, and says which flows each firing starts.
class Triggers {
 public:
  explicit Triggers(const HtsimMatrix& matrix) : matrix_(matrix) {}

  std::vector<std::size_t> fire(std::int64_t id) {
    if (id == 0) return {};
    const HtsimMatrix::Trigger& trigger = matrix_.triggers.at(id);
    const std::int64_t times = ++times_[id];
    if (!trigger.starts_one)
      return times == trigger.count ? trigger.targets : std::vector<std::size_t>();
    if (times > static_cast<std::int64_t>(trigger.targets.size())) return {};
    return {trigger.targets[times - 1]};
  }

 private:
  const HtsimMatrix& matrix_;
  std::map<std::int64_t, std::int64_t> times_;
};

/// Refuses a flow that can never start. One pass is enough, because whether a flow starts does not
/// depend on the order in which the others finish.
void check_all_start(const HtsimMatrix& matrix) {
  Triggers triggers(matrix);
  std::vector<bool> starts(matrix.connections.size());
  std::vector<std::size_t> started;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    if (matrix.connections[index].trigger == 0) started.push_back(index);
  }
  for (std::size_t done = 0; done < started.size(); ++done) {
    const HtsimMatrix::Connection& connection = matrix.connections[started[done]];
    starts[started[done]] = true;
    for (const std::int64_t id : {connection.send_done_trigger, connection.recv_done_trigger}) {
      for (const std::size_t target : triggers.fire(id)) started.push_back(target);
    }
  }
  for (std::size_t index = 0; index < starts.size(); ++index) {
    if (starts[index]) continue;
    throw InputError({matrix.name, matrix.connections[index].line},
                     "this flow never starts, since too few flows set off its trigger",
                     "give it a start, or name its trigger in a flow that does start");
  }
}

std::vector<Message> timed_flows(const HtsimMatrix& matrix) {
  std::vector<Message> timed;
  for (const HtsimMatrix::Connection& connection : matrix.connections) {
    if (connection.trigger == 0) timed.push_back(connection.message);
  }
  return timed;
}

class MatrixSource final : public ListSource {
 public:
  explicit MatrixSource(HtsimMatrix matrix)
      : ListSource(timed_flows(matrix)), matrix_(std::move(matrix)) {}

  bool couples_hosts() const override { return !matrix_.triggers.empty(); }
  std::optional<std::int64_t> message_count() const override { return matrix_.connections.size(); }

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (const HtsimMatrix::Connection& connection : matrix_.connections)
      note(Demand::of(connection.message).waiting(connection.trigger != 0));
    return true;
  }

  std::vector<std::string> input_warnings() const override {
    if (!matrix_.has_priorities) return {};
    return {
        "its `prio` is not used: that orders an NDP receiver's pulls, which RDMA does not have"};
  }

  void on_finished(const Message& message, bool completed, Picoseconds /*now*/,
                   std::vector<Message>& answers) override {
    if (completed) fire(matrix_.connections[message.tag].send_done_trigger, answers);
  }

  void on_received(const Message& message, Picoseconds /*now*/,
                   std::vector<Message>& answers) override {
    fire(matrix_.connections[message.tag].recv_done_trigger, answers);
  }

  const HtsimMatrix& matrix() const { return matrix_; }

 private:
  void fire(std::int64_t id, std::vector<Message>& answers) {
    for (const std::size_t target : triggers_.fire(id))
      answers.push_back(matrix_.connections[target].message);
  }

  HtsimMatrix matrix_;
  Triggers triggers_{matrix_};
};

}  // namespace

std::unique_ptr<Source> make_htsim_source(HtsimMatrix matrix) {
  check_all_start(matrix);
  return std::make_unique<MatrixSource>(std::move(matrix));
}

std::vector<HtsimMatrix::Failure> htsim_failures_of(const Source& source) {
  const auto* from_matrix = dynamic_cast<const MatrixSource*>(&source);
  return from_matrix == nullptr ? std::vector<HtsimMatrix::Failure>()
                                : from_matrix->matrix().failures;
}

}  // namespace weft
