#include "chakra_node.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <protozero/pbf_reader.hpp>

#include <fmt/format.h>

#include <weft/base/error.hpp>

namespace weft {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// The numbers of the fields that are read, in each message of Chakra's schema.
namespace node_field {
enum : std::uint8_t {
  kId = 1,
  kName = 2,
  kType = 3,
  kCtrlDeps = 4,
  kDataDeps = 5,
  kDuration = 7,
  kInputs = 8,
  kAttribute = 10,
};
}  // namespace node_field

namespace attribute_field {
enum : std::uint8_t {
  kName = 1,
  kDocString = 2,
  kDouble = 3,
  kFloat = 5,
  kInt32 = 7,
  kInt64 = 9,
  kUint32 = 11,
  kUint64 = 13,
  kSint32 = 15,
  kSint64 = 17,
  kFixed32 = 19,
  kFixed64 = 21,
  kSfixed32 = 23,
  kSfixed64 = 25,
  kBool = 27,
  kBoolList = 28,
  kString = 29,
};
}  // namespace attribute_field

/// The field that holds the values, both in a list and in a node's inputs.
constexpr protozero::pbf_tag_type kValuesField = 1;

constexpr std::array<std::pair<std::string_view, std::optional<std::int64_t> ChakraNode::*>, 10>
    kNumberAttributes{{{"comm_type", &ChakraNode::comm_type},
                       {"comm_size", &ChakraNode::comm_size},
                       {"comm_src", &ChakraNode::comm_src},
                       {"comm_dst", &ChakraNode::comm_dst},
                       {"comm_tag", &ChakraNode::comm_tag},
                       {"is_cpu_op", &ChakraNode::is_cpu_op},
                       {"stream", &ChakraNode::stream},
                       {"tid", &ChakraNode::tid},
                       {"num_ops", &ChakraNode::num_ops},
                       {"tensor_size", &ChakraNode::tensor_size}}};

ValueError not_chakra(const std::string& cause) {
  return {cause, "check that this is a Chakra trace, of schema 0.0.4 or later"};
}

/// Checks a field's wire type, which protozero leaves to its caller.
pbf_reader& as_type(pbf_reader& message, pbf_wire_type type) {
  if (message.wire_type() == type) return message;
  throw not_chakra(fmt::format("its field {} has the wrong type", message.tag()));
}

std::uint64_t take_varint(pbf_reader& message) {
  return as_type(message, pbf_wire_type::varint).get_uint64();
}

std::string_view take_bytes(pbf_reader& message) {
  const protozero::data_view view = as_type(message, pbf_wire_type::length_delimited).get_view();
  return {view.data(), view.size()};
}

pbf_reader reader_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

/// A repeated field may be packed or not.
void take_varints(pbf_reader& message, std::vector<std::uint64_t>& list) {
  if (message.wire_type() == pbf_wire_type::varint) return list.push_back(message.get_uint64());
  for (const std::uint64_t item :
       as_type(message, pbf_wire_type::length_delimited).get_packed_uint64())
    list.push_back(item);
}

std::optional<std::int64_t> rounded(double number) {
  if (std::abs(number) < 9e18) return std::llround(number);
  return std::nullopt;
}

/// Writers differ in the type that they give an attribute, so any numeric type is accepted.
std::optional<std::int64_t> take_number(pbf_reader& value) {
  switch (value.tag()) {
    case attribute_field::kDouble:
      return rounded(as_type(value, pbf_wire_type::fixed64).get_double());
    case attribute_field::kFloat:
      return rounded(as_type(value, pbf_wire_type::fixed32).get_float());
    case attribute_field::kInt32:
    case attribute_field::kInt64:
    case attribute_field::kUint32:
    case attribute_field::kUint64:
    case attribute_field::kBool:
      return static_cast<std::int64_t>(take_varint(value));
    case attribute_field::kSint32:
    case attribute_field::kSint64:
      return as_type(value, pbf_wire_type::varint).get_sint64();
    case attribute_field::kFixed32:
      return as_type(value, pbf_wire_type::fixed32).get_fixed32();
    case attribute_field::kSfixed32:
      return as_type(value, pbf_wire_type::fixed32).get_sfixed32();
    case attribute_field::kFixed64:
    case attribute_field::kSfixed64:
      return as_type(value, pbf_wire_type::fixed64).get_sfixed64();
    default:
      return std::nullopt;
  }
}

bool lists_false(pbf_reader list) {
  std::vector<std::uint64_t> flags;
  while (list.next(kValuesField)) take_varints(list, flags);
  return std::count(flags.begin(), flags.end(), 0) != 0;
}

void decode_attribute(pbf_reader attribute, ChakraNode& node) {
  std::string_view name;
  std::optional<pbf_reader> value;  // kept, since it may come before the name
  while (attribute.next()) {
    if (attribute.tag() == attribute_field::kName) {
      name = take_bytes(attribute);
      continue;
    }
    if (attribute.tag() != attribute_field::kDocString) value = attribute;
    attribute.skip();
  }
  const auto number = [&] {
    const std::optional<std::int64_t> found = value ? take_number(*value) : 0;
    if (found) return *found;
    throw ValueError(fmt::format("its attribute {} is not a number that fits 64 bits", name),
                     "give it an integer type");
  };
  const auto has_field = [&](protozero::pbf_tag_type field) {
    return value && value->tag() == field;
  };
  if (name == "pg_name" || name == "comm_group") {
    node.pg_name = has_field(attribute_field::kString) ? std::string(take_bytes(*value))
                                                       : std::to_string(number());
  } else if (name == "involved_dim" && has_field(attribute_field::kBoolList)) {
    node.omits_dimension = lists_false(reader_of(take_bytes(*value)));
  }
  for (const auto& [known, member] : kNumberAttributes) {
    if (name == known) node.*member = number();
  }
}

void decode_field(pbf_reader& message, ChakraNode& node) {
  switch (message.tag()) {
    case node_field::kId:
      node.id = take_varint(message);
      return;
    case node_field::kName:
      node.name = take_bytes(message);
      return;
    case node_field::kType:
      node.type = take_varint(message);
      return;
    case node_field::kCtrlDeps:
      return take_varints(message, node.ctrl_deps);
    case node_field::kDataDeps:
      return take_varints(message, node.data_deps);
    case node_field::kDuration:
      node.duration_us = take_varint(message);
      return;
    case node_field::kInputs:
      for (pbf_reader inputs = reader_of(take_bytes(message)); inputs.next(kValuesField);)
        node.input_values = take_bytes(inputs);
      return;
    case node_field::kAttribute:
      return decode_attribute(reader_of(take_bytes(message)), node);
    default:
      return message.skip();
  }
}

template <class Visit>
void for_each_field(std::string_view record, Visit visit) {
  try {
    for (pbf_reader message = reader_of(record); message.next();) visit(message);
  } catch (const protozero::exception&) {
    throw not_chakra("it is not a protobuf message");
  }
}

}  // namespace

ChakraNode decode_chakra_node(std::string_view record) {
  ChakraNode node;
  for_each_field(record, [&](pbf_reader& message) { decode_field(message, node); });
  return node;
}

/// The metadata has only strings and messages, whereas a node has numbers too.
void check_chakra_metadata(std::string_view record) {
  for_each_field(record, [](pbf_reader& message) {
    if (message.wire_type() != pbf_wire_type::length_delimited)
      throw not_chakra("it is not the GlobalMetadata with which a trace begins");
    message.skip();
  });
}

}  // namespace weft
