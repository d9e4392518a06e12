#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/listed_flows.hpp>
#include <weft/workloads/detail/flow_files.hpp>

namespace weft {
namespace {

enum FlowColumn : std::uint8_t { kSrc, kDst, kSize, kStartTime, kPace, kChannel, kIdentity };

/// Parses a cell as the key of the same name in the pattern `flows`. Returns nothing for a word
/// such as `none`.
std::optional<std::int64_t> cell_of(const RowReader& rows, FlowColumn column) {
  static const std::vector<std::string> kNames = split_words(kFlowTableHeader);
  const Declaration& key = declarations().at("traffic.*.flows.*." + kNames[column]);
  return rows.parse(column, kNames[column], [&](const std::string& text) {
    const std::string plain = key.normalise(text);
    return key.is_word(plain) ? std::nullopt
                              : std::optional(std::get<std::int64_t>(key.parse(plain)));
  });
}

}  // namespace

std::unique_ptr<Source> make_flow_table_source(RowReader& rows, const SourceContext& context) {
  std::vector<std::string> header = rows.fields();
  for (std::string& name : header) name = lowercase(name);
  if (header != split_words(kFlowTableHeader))
    rows.refuse("this is not the header of a table of flows", "write " + excerpt(kFlowTableHeader));
  std::vector<Message> messages;
  while (rows.next()) {
    if (static_cast<std::int64_t>(messages.size()) == kMaxFlows)
      rows.refuse("there are too many flows", "give at most " + with_commas(kMaxFlows));
    rows.expect_layout(kFlowTableHeader);
    Message& message = messages.emplace_back(context.prototype);
    message.source = static_cast<HostId>(*cell_of(rows, kSrc));
    message.destination = static_cast<HostId>(*cell_of(rows, kDst));
    message.bytes = *cell_of(rows, kSize);
    message.start_ps += *cell_of(rows, kStartTime);
    message.pace = cell_of(rows, kPace).value_or(0);
    const auto channel = cell_of(rows, kChannel);
    message.shares_queue_pair = channel.has_value();
    message.channel = static_cast<std::uint32_t>(channel.value_or(0));
    message.tag = static_cast<FlowIdentity>(cell_of(rows, kIdentity).value_or(0));
    check_flow(message, rows, context.fabric);
  }
  if (messages.empty()) rows.refuse("there are no flows", "add a row for each");
  return std::make_unique<ListedFlows>(std::move(messages));
}

}  // namespace weft
