// Shell completion: the candidates that the program gives, and what a real bash makes of them.

#include <array>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/parameter.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

const std::string kTwoSources = R"(
traffic.bulk = { pattern = "uniform" }
traffic.victim = { pattern = "uniform" }
override.spines = { match = "spine*" }
)";

/// The lines of the reply to zsh or fish, without descriptions.
std::vector<std::string> reply_to(const Workspace& workspace, const std::string& line) {
  workspace.write("line", line);
  const auto outcome = workspace.shell(R"sh(timeout 60 weft __complete "$(cat line)")sh");
  EXPECT_EQ(outcome.exit_status, 0) << line;
  EXPECT_EQ(outcome.err, "") << line;
  std::vector<std::string> lines = split(outcome.out, '\n');
  lines.pop_back();
  for (std::string& text : lines) text = text.substr(0, text.find('\t'));
  return lines;
}

/// The whole words that may stand at the end of the line.
std::vector<std::string> candidates_for(const std::string& line) {
  const Workspace workspace;
  workspace.write("two sources.toml", kTwoSources);
  workspace.write("bad.toml", "[traffic");
  const std::vector<std::string> reply = reply_to(workspace, line);
  EXPECT_EQ(reply.at(0), "words") << line;
  std::vector<std::string> words;
  for (std::size_t i = 2; i < reply.size(); ++i) words.push_back(reply[1] + reply[i]);
  return words;
}

/// An interactive bash on a pseudo-terminal, which has read the completion script of `program`.
class InteractiveBash {
 public:
  explicit InteractiveBash(const Workspace& workspace, const std::string& program = "weft") {
    // Ctrl-T prints the line that is being edited between marks, and clears it.
    workspace.write("bashrc", "PATH='" + workspace.shell("printf %s \"$PWD:$PATH\"").out +
                                  "'\nsource <(" + program + " completion bash)\n" + R"(
bind -x '"\C-t": printf "<<%s>>\n" "$READLINE_LINE"; READLINE_LINE='
PS1='ready$ '
)");
    terminal_ = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal_ < 0 || grantpt(terminal_) != 0 || unlockpt(terminal_) != 0)
      throw std::runtime_error("cannot open a pseudo-terminal");
    process_ = fork();
    if (process_ == 0) {
      setsid();
      const int own_end = open(ptsname(terminal_), O_RDWR);
      for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(own_end, stream);
      if (chdir(workspace.path().c_str()) != 0) _exit(1);
      setenv("HOME", workspace.path().c_str(), 1);
      setenv("INPUTRC", "/dev/null", 1);
      setenv("TERM", "dumb", 1);
      execlp("bash", "bash", "--rcfile", "bashrc", "-i", nullptr);
      _exit(1);
    }
    read_through("ready$ ");
  }
  InteractiveBash(const InteractiveBash&) = delete;
  InteractiveBash& operator=(const InteractiveBash&) = delete;
  ~InteractiveBash() {
    if (process_ <= 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    close(terminal_);
  }

  /// The line after these keys have been typed.
  std::string after(const std::string& keys) {
    const std::string input = keys + "\x14";
    EXPECT_EQ(write(terminal_, input.data(), input.size()), static_cast<ssize_t>(input.size()));
    read_through("<<");
    std::string line = read_through(">>");
    read_through("ready$ ");
    return line;
  }

 private:
  /// Returns what bash printed before `mark`.
  std::string read_through(const std::string& mark) {
    while (unread_.find(mark) == std::string::npos) {
      pollfd ready{terminal_, POLLIN, 0};
      std::array<char, 256> bytes{};
      const ssize_t count =
          poll(&ready, 1, 60'000) == 1 ? read(terminal_, bytes.data(), bytes.size()) : 0;
      if (count <= 0) throw std::runtime_error("bash printed no " + mark + " after: " + unread_);
      unread_.append(bytes.data(), static_cast<std::size_t>(count));
    }
    std::string before = unread_.substr(0, unread_.find(mark));
    unread_.erase(0, before.size() + mark.size());
    return before;
  }

  pid_t process_ = 0;
  int terminal_ = -1;
  std::string unread_;
};

}  // namespace

TEST(Completion, OffersTheListedCommandsAndTheirOwnOptions) {
  EXPECT_THAT(candidates_for("weft "), IsSupersetOf({"run", "completion", "compare-rtl"}));
  EXPECT_THAT(candidates_for("weft sw"), ElementsAre("sweep"));  // and not sweep-task
  EXPECT_THAT(candidates_for("weft --"), ElementsAre("--help", "--version"));
  EXPECT_THAT(candidates_for("weft check s.toml "), ElementsAre("--help", "--json", "--set"));
  EXPECT_THAT(candidates_for("weft size --f"), ElementsAre("--find", "--from"));
}

TEST(Completion, LeavesOutOptionsThatWouldBeRefused) {
  EXPECT_THAT(candidates_for("weft check --json --set stop=1us -"), ElementsAre("--help", "--set"));
  EXPECT_THAT(candidates_for("weft test --"), Contains("--jobs"));
  EXPECT_THAT(candidates_for("weft test --slurm --"), Not(Contains("--jobs")));
}

TEST(Completion, OffersFixedChoicesAndShippedScenarios) {
  EXPECT_THAT(candidates_for("weft headroom s --peer "), ElementsAre("host", "sonic", "switch"));
  EXPECT_THAT(candidates_for("weft headroom s --peer=h"), ElementsAre("--peer=host"));
  EXPECT_THAT(candidates_for("weft run s --trace-flows "), ElementsAre("all"));
  EXPECT_THAT(candidates_for("weft run s --threads "), IsEmpty());
  EXPECT_THAT(candidates_for("weft zoom s --device "), IsEmpty());
  EXPECT_THAT(candidates_for("weft completion "), ElementsAre("bash", "fish", "zsh"));
  EXPECT_THAT(candidates_for("weft examples studies/buffer_por"),
              ElementsAre("studies/buffer_port"));
}

TEST(Completion, LeavesFilesAndFoldersToTheShell) {
  const Workspace workspace;
  for (const auto& [line, kind, kept] : std::vector<std::array<std::string, 3>>{
           {"weft run --json --set stop=1us ", "scenarios", ""},
           {"weft run -- -", "scenarios", ""},
           {"weft test a.toml b", "scenarios", ""},
           {"weft compare a b ", "folders", ""},
           {"weft run s.toml --out=re", "folders", "--out="},
           {"weft test s.toml --junit ", "files", ""},
           {"weft calibrate s.toml ", "files", ""},
           {"weft topology s.toml > ", "files", ""},
           {"weft run s.toml --set fabric.file=x", "files", "fabric.file="}})
    EXPECT_THAT(reply_to(workspace, line), ElementsAre(kind, kept)) << line;
}

TEST(Completion, OffersKeysOnePartAtATimeAndThenTheirValues) {
  EXPECT_THAT(candidates_for("weft run s --set sw"), ElementsAre("switch."));
  EXPECT_THAT(candidates_for("weft run s --set link.leng"), ElementsAre("link.length="));
  EXPECT_THAT(candidates_for("weft size s --find link.leng"), ElementsAre("link.length"));
  EXPECT_THAT(candidates_for("weft run s --set link.check="),
              ElementsAre("link.check=false", "link.check=true"));
  EXPECT_THAT(candidates_for("weft run s --set=override.a.hca.congestion=tim"),
              ElementsAre("--set=override.a.hca.congestion=timely"));
  EXPECT_THAT(candidates_for("weft sweep s --vary hca.congestion=none,tim"),
              ElementsAre("hca.congestion=none,timely"));
  EXPECT_THAT(candidates_for("weft run s --set no.such.key="), IsEmpty());
  EXPECT_THAT(candidates_for("weft params traffic.NAME.patt"), Contains("traffic.NAME.pattern"));
}

TEST(Completion, OffersEveryChoiceOfEveryKey) {
  const Workspace workspace;
  int keys = 0;
  for (const auto& [key, declaration] : declarations()) {
    if (declaration.kind != ValueKind::kChoice || key.find('*') != std::string::npos) continue;
    EXPECT_THAT(reply_to(workspace, "weft run s --set " + key + "="),
                IsSupersetOf(declaration.words()))
        << key;
    ++keys;
  }
  EXPECT_GT(keys, 10);
}

TEST(Completion, OffersTheNamesOfTheScenariosTables) {
  EXPECT_THAT(candidates_for("weft run 'two sources.toml' --set traffic."),
              ElementsAre("traffic.bulk.", "traffic.victim."));
  EXPECT_THAT(candidates_for("weft run two\\ sources.toml --set override.spines."),
              ElementsAre("override.spines.hca.", "override.spines.link.",
                          "override.spines.match=", "override.spines.switch."));
  // An override cannot set a key that must be the same in the whole fabric.
  EXPECT_THAT(candidates_for("weft run s --set link.mt"), ElementsAre("link.mtu="));
  EXPECT_THAT(candidates_for("weft run s --set override.spines.link.mt"), testing::IsEmpty());
  EXPECT_THAT(candidates_for("weft explain \"two sources.toml\" --set traffic.a.load=1 --traffic "),
              ElementsAre("a", "bulk", "victim"));
  EXPECT_THAT(candidates_for("weft run bad.toml --set traffic."), IsEmpty());
  EXPECT_THAT(candidates_for("weft run bad.toml --set traffic.new.loa"),
              Contains("traffic.new.load="));
}

TEST(Completion, DoesNotWaitForAScenarioThatIsAPipe) {
  const Workspace workspace;
  ASSERT_EQ(workspace.shell("mkfifo pipe.toml").exit_status, 0);
  EXPECT_THAT(reply_to(workspace, "weft run pipe.toml --set traffic."), ElementsAre("words", ""));
}

TEST(Completion, OffersMetrics) {
  EXPECT_THAT(candidates_for("weft params --metrics fct.p"), Contains("fct.p99_ns"));
  EXPECT_THAT(candidates_for("weft optimize s --minimize fct.p99_ns area.b"),
              Contains("area.buffer_mm2"));
  EXPECT_THAT(candidates_for("weft sweep 'two sources.toml' --plot traffic.v"),
              ElementsAre("traffic.victim."));
  EXPECT_THAT(candidates_for("weft sweep s --plot traffic.victim.fct."),
              Contains("traffic.victim.fct.p99_ns"));
}

TEST(Completion, BashFinishesWords) {
  const Workspace workspace;
  workspace.write("two sources.toml", kTwoSources);
  InteractiveBash bash(workspace);
  EXPECT_EQ(bash.after("weft swe\t--va\thca.congestio\t"), "weft sweep --vary hca.congestion=");
  EXPECT_EQ(bash.after("weft run --set lin\tchec\tt\t"), "weft run --set link.check=true ");
  EXPECT_EQ(bash.after("weft sweep --vary=hca.congestion=none,tim\t"),
            "weft sweep --vary=hca.congestion=none,timely ");
  EXPECT_EQ(bash.after("weft run --set 'link.check=f\t"), "weft run --set 'link.check=false' ");
  EXPECT_EQ(bash.after("weft run ~/tw\t--set traffic.v\t"),
            "weft run ~/two\\ sources.toml --set traffic.victim.");
  // Ctrl-B moves the cursor back.
  EXPECT_EQ(bash.after("weft swe x\x02\x02\t"), "weft sweep x");
}

TEST(Completion, BashFinishesPathsOfTheRightKind) {
  const Workspace workspace;
  ASSERT_EQ(workspace.shell("mkdir 'my runs' && touch 'my runs/a b.toml' 'my runs/a b.txt' my.log")
                .exit_status,
            0);
  InteractiveBash bash(workspace);
  EXPECT_EQ(bash.after("weft run my\t\t"), "weft run my\\ runs/a\\ b.toml ");
  EXPECT_EQ(bash.after("weft run 'my runs/a\t"), "weft run 'my runs/a b.toml' ");
  EXPECT_EQ(bash.after("weft run s --out=my\t"), "weft run s --out=my\\ runs/");
  EXPECT_EQ(bash.after("weft calibrate s my.\t"), "weft calibrate s my.log ");
  EXPECT_EQ(bash.after("weft run s --threads my.\t"), "weft run s --threads my.");
}

TEST(Completion, BashRunsNothingThatWasTyped) {
  const Workspace workspace;
  InteractiveBash bash(workspace);
  EXPECT_EQ(bash.after("weft run \"$(touch ran)\" --set link.leng\t"),
            "weft run \"$(touch ran)\" --set link.length=");
  EXPECT_EQ(bash.after("weft run '$(touch ran)/\t"), "weft run '$(touch ran)/");
  EXPECT_THAT(workspace.list("."), Not(Contains("ran")));
}

TEST(Completion, AProgramIsCompletedUnderItsOwnName) {
  const Workspace workspace;
  const std::string link = "ln -s \"$(command -v weft)\" ";
  ASSERT_EQ(workspace.shell(link + "my-sim && " + link + "'my sim'").exit_status, 0);
  InteractiveBash bash(workspace, "./my-sim");
  EXPECT_EQ(bash.after("./my-sim swe\t"), "./my-sim sweep ");
  EXPECT_EQ(bash.after("weft swe\t"), "weft swe");
  for (const std::string shell : {"zsh", "fish"}) {
    EXPECT_THAT(workspace.shell("./my-sim completion " + shell).out,
                AllOf(HasSubstr("my-sim"), Not(HasSubstr("weft"))));
  }
  EXPECT_THAT(workspace.shell("'./my sim' completion bash").err, HasSubstr("cannot name"));
  EXPECT_EQ(workspace.shell("weft completion csh").exit_status, 2);
}

}  // namespace weft
