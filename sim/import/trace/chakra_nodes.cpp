#include "sim/import/trace/chakra_nodes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

#include "sim/core/units.hpp"
#include "sim/import/trace/trace_names.hpp"
#include "sim/scenario/vocabulary.hpp"

namespace stepsim {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::tag_and_type;

constexpr std::uint64_t largest_message = std::uint64_t{1} << 28U;

constexpr std::uint32_t varint_field(protozero::pbf_tag_type field) {
  return tag_and_type(field, pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(protozero::pbf_tag_type field) {
  return tag_and_type(field, pbf_wire_type::length_delimited);
}

/// The value of an attribute, if the field in hand is one number. Each of protobuf's types has a field of its own.
std::optional<double> take_number(pbf_reader& field) {
  switch (field.tag_and_type()) {
    case tag_and_type(3, pbf_wire_type::fixed64):
      return field.get_double();
    case tag_and_type(5, pbf_wire_type::fixed32):
      return field.get_float();
    case varint_field(7):
    case varint_field(9):
      return static_cast<double>(field.get_int64());
    case varint_field(11):
    case varint_field(13):
    case varint_field(27):
      return static_cast<double>(field.get_uint64());
    case varint_field(15):
    case varint_field(17):
      return static_cast<double>(field.get_sint64());
    case tag_and_type(19, pbf_wire_type::fixed32):
      return field.get_fixed32();
    case tag_and_type(21, pbf_wire_type::fixed64):
      return static_cast<double>(field.get_fixed64());
    case tag_and_type(23, pbf_wire_type::fixed32):
      return field.get_sfixed32();
    case tag_and_type(25, pbf_wire_type::fixed64):
      return static_cast<double>(field.get_sfixed64());
    default:
      field.skip();
      return std::nullopt;
  }
}

void set_number(ChakraNode& node, std::string_view name, double number) {
  const auto amount = [&] {
    if (!(number >= 0 && number < 1e24)) throw InputError({}, "its '{}' is {}", name, number);
    return number;
  };
  if (name == "is_cpu_op") node.on_host = number != 0;
  if (name == "tid") node.thread = number;
  if (name == "stream") node.stream = number;
  if (name == "comm_type") node.comm_type = number;
  if (name == "comm_src") node.source = number;
  if (name == "comm_dst") node.destination = number;
  if (name == "comm_tag") node.tag = number;
  if (name == "pg_name") node.group = fmt::format("{}", number);
  if (name == "comm_size") node.comm_size = Bytes(amount());
  if (name == "tensor_size") node.tensor_size = Bytes(amount());
  if (name == "num_ops") node.flops = Flops(amount());
}

void read_attribute(pbf_reader attribute, ChakraNode& node) {
  constexpr std::uint32_t name_field = bytes_field(1);
  constexpr std::uint32_t text_field = bytes_field(29);
  std::string name;
  std::string text;
  std::optional<double> number;
  while (attribute.next()) {
    if (attribute.tag_and_type() == name_field) {
      name = attribute.get_string();
    } else if (attribute.tag_and_type() == text_field) {
      text = attribute.get_string();
    } else if (const std::optional<double> found = take_number(attribute)) {
      number = found;
    }
  }
  if (name == "pg_name") node.group = shown_name(text);
  if (number) set_number(node, name, *number);
}

/// A list of numbers may be packed, or repeat its field.
void read_ids(pbf_reader& field, std::vector<std::uint64_t>& ids) {
  if (field.wire_type() == pbf_wire_type::varint) return ids.push_back(field.get_uint64());
  for (const std::uint64_t id : field.get_packed_uint64()) ids.push_back(id);
}

ChakraNode node_in(pbf_reader message, std::vector<std::uint64_t>& control) {
  ChakraNode node;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case varint_field(1):
        node.id = message.get_uint64();
        break;
      case bytes_field(2):
        node.name = shown_name(message.get_string());
        break;
      case varint_field(3):
        node.type =
            static_cast<ChakraType>(std::min(message.get_uint64(), static_cast<std::uint64_t>(ChakraType::unknown)));
        break;
      case varint_field(4):
      case bytes_field(4):
        read_ids(message, control);
        break;
      case varint_field(5):
      case bytes_field(5):
        read_ids(message, node.dependencies);
        break;
      case varint_field(6):
        node.start_us = message.get_uint64();
        break;
      case varint_field(7):
        node.duration = Seconds(1e-6 * static_cast<double>(message.get_uint64()));
        break;
      case bytes_field(10):
        read_attribute(message.get_message(), node);
        break;
      default:
        message.skip();
    }
  }
  if (node.duration > Seconds(1e6)) throw InputError({}, "its duration is {}", pretty(node.duration));
  return node;
}

/// The first files had no header. Only a node has numbers among its own fields.
bool is_node(pbf_reader message) {
  for (; message.next(); message.skip()) {
    if (message.wire_type() == pbf_wire_type::varint) return true;
  }
  return false;
}

/// Messages, each after its length.
class Messages {
 public:
  explicit Messages(TraceBytes& bytes) : bytes_(bytes) {}

  std::optional<pbf_reader> next() {
    offset_ += std::exchange(size_, 0);
    ++number_;
    if (!has(1)) return std::nullopt;
    has(protozero::max_varint_length);
    const char* const begin = &buffer_[next_];
    const char* after = begin;
    const std::uint64_t length = protozero::decode_varint(&after, &buffer_[buffer_.size()]);
    if (length > largest_message) throw InputError({}, "its length is beyond any message's");
    size_ = after - begin + length;
    if (!has(size_)) throw InputError({}, "the file ends inside it, so it is cut short");
    next_ += size_;
    return pbf_reader(&buffer_[next_ - length], length);
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw InputError(bytes_.position(), "message {}, at byte {}, cannot be read: {}; copy or convert the trace again",
                     number_, offset_, fault);
  }

 private:
  bool has(std::size_t count) {
    while (buffer_.size() - next_ < count) {
      buffer_.erase(0, std::exchange(next_, 0));
      if (bytes_.append_to(buffer_, TraceBytes::block_bytes) == 0) return false;
    }
    return true;
  }

  TraceBytes& bytes_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t number_ = 0;
};

}  // namespace

bool starts_like_chakra_trace(std::string_view start) {
  // After the length comes the header's version or an attribute, or a node's id, name or type.
  const auto* const last_of_length =
      std::ranges::find_if(start, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
  const auto at = static_cast<std::size_t>(last_of_length - start.begin()) + 1;
  if (at > 4 || at + 1 >= start.size()) return false;
  if (start.front() == 0) return start[1] != 0 && starts_like_chakra_trace(start.substr(1));  // An empty header.
  constexpr auto version_tag = static_cast<char>(bytes_field(1));
  constexpr std::array<char, 3> node_tags{varint_field(1), bytes_field(2), varint_field(3)};
  const std::size_t node_tag_at = start.substr(0, 64).find_first_of(node_tags.data(), at, node_tags.size());
  if (start[at] != version_tag) return node_tag_at == at;
  // That tag is also a line feed. Unlike text, a header goes on with the length of a short version, and a node follows.
  const bool fits_header = at > 1 || start[at + 1] < start.front();
  return start[at + 1] > 0 && start[at + 1] < ' ' && fits_header && node_tag_at != std::string_view::npos;
}

std::vector<ChakraNode> read_chakra_nodes(TraceBytes& bytes) {
  Messages messages(bytes);
  std::vector<ChakraNode> nodes;
  std::vector<std::vector<std::uint64_t>> control;
  try {
    std::optional<pbf_reader> message = messages.next();
    if (message && !is_node(*message)) message = messages.next();
    for (; message; message = messages.next()) {
      if (count_of(nodes) >= limits::program_ops)
        throw InputError({}, "it is past the limit of {} nodes", with_commas(limits::program_ops));
      nodes.push_back(node_in(*message, control.emplace_back()));
    }
  } catch (const protozero::exception&) {
    messages.refuse("it is not protobuf, so the file is damaged or cut short");
  } catch (const InputError& error) {
    if (error.placed()) throw;
    messages.refuse(error.diagnostic().message);
  }
  if (nodes.empty()) throw InputError(bytes.position(), "the trace has no nodes; copy or convert it again");
  // Field 4 is the caller in a converted PyTorch trace, which is no order of work. In the first files it is the only
  // one.
  if (std::ranges::all_of(nodes, [](const ChakraNode& node) { return node.dependencies.empty(); })) {
    for (std::size_t index = 0; index < nodes.size(); ++index) nodes[index].dependencies = std::move(control[index]);
  }
  return nodes;
}

}  // namespace stepsim
