#include <algorithm>
#include <utility>

#include <weft/base/fifo.hpp>
#include <weft/transport/requester.hpp>

namespace weft {
namespace {

/// InfiniBand's standard recovery. It sends everything again, from the oldest packet that is not
/// done, after any of these: a NAK, a gap in a read's responses, an acknowledgement beyond an
/// unfinished read, or a timeout.
class GoBackN final : public Requester {
 public:
  explicit GoBackN(const ReliabilityConfig& config)
      : Requester(config), next_(done()), confirmed_(done()) {}

  std::int64_t next() const override { return next_; }

  void on_ack(const Answer& answer, Picoseconds now) override {
    const std::int64_t index = index_of(answer.expected);
    confirm(index, now);
    // A responder answers in order. An acknowledgement beyond an unfinished read therefore means
    // that the read's responses were lost.
    if (!reads_.empty() && index > reads_.front().next && index <= frontier() && !is_read_repeated_)
      go_back();
  }

  void on_nak(const Answer& answer, Picoseconds now) override {
    const std::int64_t index = index_of(answer.expected);
    if (index < confirmed_ || index > frontier()) return;  // a stale NAK
    confirm(index, now);
    go_back();
  }

  bool on_read_response(std::int64_t index, Picoseconds now) override {
    if (reads_.empty() || index < reads_.front().next) return false;
    if (index > reads_.front().next) {
      if (!std::exchange(gap_is_known_, true)) go_back();
      return false;
    }
    gap_is_known_ = is_read_repeated_ = false;
    if (++reads_.front().next == reads_.front().end) reads_.pop();
    confirm(index + 1, now);
    return true;
  }

 private:
  /// The range of responses that a read is still waiting for.
  struct Read {
    std::int64_t next;
    std::int64_t end;
  };

  void note_sent(std::int64_t index, std::int64_t count, bool is_read, bool is_repeat,
                 Picoseconds /*now*/) override {
    next_ = index + count;
    if (is_read && !is_repeat) reads_.push({index, next_});
  }

  void repeat_all() override {
    next_ = done();
    is_read_repeated_ = !reads_.empty();
  }

  void confirm(std::int64_t index, Picoseconds now) {
    if (index <= frontier()) confirmed_ = std::max(confirmed_, index);
    const std::int64_t now_done =
        reads_.empty() ? confirmed_ : std::min(confirmed_, reads_.front().next);
    if (now_done == done()) return;
    note_progress(now_done, now);
    next_ = std::max(next_, now_done);
  }

  void go_back() {
    repeat_all();
    forget_awaited();
  }

  std::int64_t next_;
  std::int64_t confirmed_;  ///< the responder has received every request before this index
  Fifo<Read> reads_;
  bool gap_is_known_ = false;
  bool is_read_repeated_ = false;  ///< a read was repeated, and no response has come since
};

}  // namespace

std::unique_ptr<Requester> make_go_back_n(const ReliabilityConfig& config) {
  return std::make_unique<GoBackN>(config);
}

}  // namespace weft
