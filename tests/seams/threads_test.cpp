// Users' own blocks and modules, in a run that has several threads.

#include <mutex>
#include <thread>

#include <weft/harness/result_folder.hpp>
#include <weft/link/link_element.hpp>
#include <weft/switch/marker.hpp>

#include "seams/run_here.hpp"
#include "support/same_files.hpp"

namespace weft {
namespace {

std::mutex threads_mutex;
std::set<std::thread::id> threads_seen;

void note_thread() {
  const std::lock_guard lock(threads_mutex);
  threads_seen.insert(std::this_thread::get_id());
}

class ThreadNoter final : public Marker {
 public:
  explicit ThreadNoter(Picoseconds fails_at_ps) : fails_at_ps_(fails_at_ps) {}

  bool should_mark(const MarkRequest& request) override {
    note_thread();
    if (request.now >= fails_at_ps_) throw InputError({}, "the marker gave up", "mend it");
    return false;
  }

 private:
  Picoseconds fails_at_ps_;
};

Markers::Factory noter(Picoseconds fails_at_ps = kNever) {
  return [=](const Settings&) {
    return MarkerScheme{
        [=](const MarkerContext&) { return std::make_unique<ThreadNoter>(fails_at_ps); }};
  };
}

const Markers::Entry kUnsafeNoter("unsafe_noter", noter());
const Markers::ThreadSafeEntry kSafeNoter("safe_noter", noter());
const Markers::ThreadSafeEntry kFailingNoter("failing_noter", noter(5 * kMicrosecond));

/// Delays each frame, using a SystemC process.
class ClockedDelay final : public LinkElement {
 public:
  static constexpr Picoseconds kDelayPs = 70 * kNanosecond;

  explicit ClockedDelay(const sc_core::sc_module_name& name) : LinkElement(name) {
    SC_HAS_PROCESS(ClockedDelay);
    SC_METHOD(pass_on);
    sensitive << due_;
    dont_initialize();
  }

  LinkSide sockets(int side) override { return sides_[side].sockets; }
  PacketAccount packets() const override {
    return {0, 0, std::count_if(held_.begin(), held_.end(), [](const Held& held) {
              return held.phase == LinkPhase::kPacket;
            })};
  }

 private:
  struct Held {
    int to;
    Transfer transfer;
    LinkPhase phase;
    sc_core::sc_time delay;
  };

  struct Side final : LinkEndpoint {
    Side(ClockedDelay& its_owner, int its_index)
        : owner(its_owner), index(its_index), sockets(fmt::format("side{}", index), *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      owner.held_.push_back({1 - index, transfer, phase, delay});
      owner.due_.notify(to_sc_time(kDelayPs));
      return tlm::TLM_COMPLETED;
    }

    ClockedDelay& owner;
    int index;
    LinkSockets sockets;
  };

  void pass_on() {
    note_thread();
    Held& held = held_.front();
    sides_[held.to].sockets.tx->nb_transport_fw(held.transfer, held.phase, held.delay);
    held_.pop_front();
  }

  std::array<Side, 2> sides_{{{*this, 0}, {*this, 1}}};
  std::deque<Held> held_;
  sc_core::sc_event_queue due_{"due"};
};

const ElementModels::Entry kClockedDelay("clocked_delay", [](const Settings&, const Names&) {
  return ElementModel{
      [](const ElementContext& context) { return std::make_unique<ClockedDelay>(context.name); },
      ClockedDelay::kDelayPs};
});

RunPlan plan_on(int threads, const std::string& more) {
  RunPlan plan(Scenario::parse(R"(
    fabric = { topology = "fat_tree", radix = 4 }
    traffic.t = { pattern = "permutation", size = "1MB" }
  )" + more));
  plan.threads = threads;
  plan.names_blocks = false;
  return plan;
}

/// Runs the scenario in a child process, since a process can elaborate SystemC only once.
void write_files_apart(int threads, const std::string& more, const std::string& folder) {
  const auto write_files = [&] {
    Testbench bench("bench", plan_on(threads, more));
    ResultFolder files(folder, bench);
    const Result result = run_alone(bench);
    files.finish(result, HostUsage::measure(bench.wheel().partitions()));
    const bool kept_to_thread = threads_seen == std::set{std::this_thread::get_id()};
    std::_Exit(kept_to_thread ? result.exit_status() : EXIT_FAILURE);
  };
  ASSERT_EXIT(write_files(), testing::ExitedWithCode(0), "");
}

}  // namespace

TEST(OwnBlockOnThreads, KeepsItsDevicesOnTheKernelsThreadWhileTheRestRunElsewhere) {
  Testbench bench(
      "bench",
      plan_on(4, "override.mine = { match = 'core*', switch.ecn.marker = 'unsafe_noter' }"));
  EXPECT_EQ(run_alone(bench).status, Status::kCompleted);
  EXPECT_THAT(threads_seen, ElementsAre(std::this_thread::get_id()));
  EXPECT_EQ(bench.wheel().partitions().threads(), 4);
  EXPECT_NE(bench.partition_map().of(15), 0);
}

/// Hosts ask a routing policy for their paths, so a user's policy keeps them in one partition. This
/// `spray` is the tests' own entry, not Weft's.
TEST(OwnBlockOnThreads, LeavesOneThreadByDefaultIfItKeepsTheHostsTogether) {
  RunPlan plan(Scenario::parse(R"(
    fabric = { topology = "fat_tree", radix = 10 }
    override.mine = { match = "leaf0", switch.routing.policy = "spray" }
    traffic.t = { pattern = "shift", size = 100 })"));
  plan.threads.reset();
  EXPECT_EQ(Testbench("bench", std::move(plan)).partition_map().count(), 1);
}

TEST(OwnBlockOnThreads, RunsAnywhereIfItIsThreadSafe) {
  const Testbench bench("bench", plan_on(4, "switch.ecn.marker = 'safe_noter'"));
  std::set<PartitionId> of_switches;
  for (NodeId node = 16; node < 36; ++node) of_switches.insert(bench.partition_map().of(node));
  EXPECT_EQ(of_switches.size(), 4);
}

TEST(OwnBlockOnThreads, EndsTheRunWithItsError) {
  Testbench bench(
      "bench",
      plan_on(4, "override.mine = { match = 'leaf7', switch.ecn.marker = 'failing_noter' }"));
  ASSERT_NE(bench.partition_map().of(16 + 7), 0);
  EXPECT_THAT(error_of([&] { run_alone(bench); }), HasSubstr("the marker gave up"));
}

TEST(OwnModuleOnThreads, GivesTheFilesOfOneThread) {
  const Workspace workspace;
  const std::string element =
      "element.slow = { model = 'clocked_delay', link = ['leaf5', 'host11'] }";
  write_files_apart(1, element, workspace.path() + "/one");
  write_files_apart(3, element, workspace.path() + "/three");
  EXPECT_EQ(threads_used_for(workspace, "three"), 3);
  expect_same_files(workspace, "one", "three");
}

}  // namespace weft
