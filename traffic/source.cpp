#include <algorithm>
#include <utility>

#include <weft/traffic/source.hpp>

namespace weft {
namespace {

const ChoiceParameter kPattern =
    declare("traffic.*.pattern", "permutation",
            "`flows` is a list; in `incast` hosts 1 to N send to host 0; in `permutation` and "
            "`shift` each host sends one message and receives one; `uniform` and `poisson` send "
            "to random hosts at random times; `file` reads a flow list.")
        .one_from(Patterns::names);

const ChoiceParameter kTransport =
    declare("traffic.*.transport", "rc",
            "Reliable connection, or unreliable datagram: one packet, neither acknowledged nor "
            "congestion-controlled.")
        .one_of({"rc", "ud"});

const ChoiceParameter kOperation =
    declare("traffic.*.op", "write",
            "An RDMA write's first packet carries 16 B more than a send's.")
        .one_of({"write", "send"})
        .default_when("traffic.*.transport", "ud", "send");

const DurationParameter kStart =
    declare("traffic.*.start", "0us",
            "When the source begins; the flows' own starts count from it.")
        .between("0us", "100000s");

const IntegerParameter kPriority =
    declare("traffic.*.priority", "auto",
            "Ethernet priority or InfiniBand service level. `auto` is a flow file's own, or else "
            "the first of `switch.pfc.priorities`, or level 0.")
        .between("0", "15")
        .or_word("auto");

constexpr std::size_t kMostSources = 10'000;

class ListSource final : public Source {
 public:
  explicit ListSource(std::vector<Message> messages) : messages_(std::move(messages)) {
    std::stable_sort(messages_.begin(), messages_.end(),
                     [](const Message& a, const Message& b) { return a.start_ps < b.start_ps; });
  }

  std::optional<Message> next() override {
    if (position_ == messages_.size()) return std::nullopt;
    return messages_[position_++];
  }

  std::optional<std::int64_t> message_count() const override { return messages_.size(); }

 private:
  std::vector<Message> messages_;
  std::size_t position_ = 0;
};

Message read_prototype(const Settings& settings, const Names& names, std::size_t group) {
  Message message;
  message.start_ps = settings.get(kStart, names);
  message.operation =
      settings.get(kOperation, names) == "write" ? Operation::kWrite : Operation::kSend;
  if (settings.get(kTransport, names) == "ud") {
    message.transport = Transport::kDatagram;
    message.shares_queue_pair = true;
  }
  if (const auto priority = settings.find(kPriority, names)) {
    message.priority = static_cast<Priority>(*priority);
  }
  message.group = static_cast<std::uint16_t>(group);
  return message;
}

}  // namespace

std::vector<NamedSource> make_sources(const Settings& settings, const TrafficContext& fabric) {
  std::vector<NamedSource> sources;
  for (const std::string& name : settings.names_in("traffic")) {
    const std::string table = "traffic." + name;
    SourceContext context{settings,
                          fabric,
                          {name},
                          read_prototype(settings, {name}, sources.size()),
                          Random(fabric.seed, table)};
    try {
      if (sources.size() == kMostSources)
        throw ValueError("too many sources", "use at most 10,000");
      sources.push_back({name, Patterns::find(settings.get(kPattern, {name}))(context)});
    } catch (const ValueError& fault) {
      throw settings.error(table, fault);
    }
  }
  return sources;
}

std::unique_ptr<Source> make_list_source(std::vector<Message> messages) {
  return std::make_unique<ListSource>(std::move(messages));
}

}  // namespace weft
