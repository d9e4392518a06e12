#include "group_lists.hpp"

#include <nlohmann/json.hpp>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/nesting.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/json_file.hpp>

namespace weft {
namespace {

/// The same limit as for a JSON file.
constexpr Limit kGroupMetadata{"it", 4 << 20, "bytes of JSON", "list only the groups of this rank"};

std::vector<Rank> ranks_in(const nlohmann::json& list, const std::string& name) {
  const auto is_rank = [](const nlohmann::json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() < 1U << 30;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_rank))
    throw ValueError("the group " + excerpt(name) + " is not a list of ranks",
                     "write whole numbers in brackets, as in [0, 1, 2, 3]");
  return list.get<std::vector<Rank>>();
}

}  // namespace

void read_group_file(const std::string& path, ProcessGroups& groups) {
  const nlohmann::json lists = read_json_file(path);
  try {
    if (!lists.is_object())
      throw ValueError("the file is not a JSON object", R"(write { "1": [0, 1], "2": [2, 3] })");
    for (const auto& [name, list] : lists.items()) groups.define(name, ranks_in(list, name));
  } catch (const ValueError& error) {
    throw error.at({path});
  }
}

void read_group_metadata(std::string_view values, ProcessGroups& groups) {
  if (values.find("pg_name") == std::string_view::npos) return;
  kGroupMetadata.check(static_cast<std::int64_t>(values.size()));
  const ValueError malformed("its inputs are not a JSON list of process groups",
                             R"(write [{"pg_name": "1", "ranks": [0, 1]}])");
  // PyTorch's converter prints a Python list that holds the JSON as a string.
  if (starts_with(values, "['")) values = values.substr(2, values.size() - 4);
  try {
    check_nesting("", values, Notation::kJson);
  } catch (const InputError&) {
    throw ValueError(malformed);
  }
  const auto list = nlohmann::json::parse(values, nullptr, false);
  if (!list.is_array()) throw ValueError(malformed);
  for (const nlohmann::json& group : list) {
    if (!group.contains("pg_name") || !group.contains("ranks")) throw ValueError(malformed);
    const nlohmann::json& given = group["pg_name"];
    const std::string name = given.is_string() ? given.get<std::string>() : given.dump();
    groups.define(name, ranks_in(group["ranks"], name));
  }
}

}  // namespace weft
