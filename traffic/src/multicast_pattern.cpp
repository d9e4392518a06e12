// The pattern `multicast`: some members of one group each send a message to all the others.

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/job_options.hpp>

#include "load.hpp"
#include "message_size.hpp"

namespace weft {
namespace {

const DefaultRule kRoomForPattern("link.multicast", {"traffic.*.pattern", {"multicast"}}, "true");
const DefaultRule kRoomForAlgorithm("link.multicast", {"traffic.*.algorithm", {"multicast"}},
                                    "true");

class MulticastSource final : public ListSource {
 public:
  MulticastSource(const std::vector<Message>& messages, std::vector<HostId> members)
      : ListSource(messages),
        sample_(messages.front()),
        senders_(static_cast<std::int64_t>(messages.size())),
        members_(std::move(members)) {}

  bool couples_hosts() const override { return false; }

  /// The demand is given as if each member passed the messages on to the next member.
  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    Demand demand = Demand::of(sample_, static_cast<double>(senders_));
    demand.has_few_connections = true;
    for (std::size_t place = 1; place < members_.size(); ++place) {
      demand.source = members_[place - 1];
      demand.destination = members_[place];
      note(demand);
    }
    return true;
  }

  std::string description() const override {
    return fmt::format("{} to a group of {}", counted(senders_, "flow"), members_.size());
  }

 private:
  Message sample_;
  std::int64_t senders_;
  std::vector<HostId> members_;
};

const Patterns::Shipped kMulticast("multicast", [](SourceContext& context) {
  std::vector<HostId> members = read_ranks(context);
  const auto count = static_cast<std::int64_t>(members.size());
  const std::int64_t senders = senders_of(context).value_or(count);
  if (senders > count) {
    throw context.settings.error(
        "traffic." + context.names.front() + ".senders",
        {fmt::format("the group has only {} members", count), "use fewer senders, or add ranks"});
  }
  Message message = sized_prototype(context);
  message.destination = context.fabric.add_multicast_group(members);
  std::vector<Message> messages;
  for (std::int64_t rank = 0; rank < senders; ++rank) {
    message.source = members[rank];
    context.fabric.check(message);
    messages.push_back(paced(message, context));
  }
  return std::make_unique<MulticastSource>(messages, std::move(members));
});

}  // namespace
}  // namespace weft
