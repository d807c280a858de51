#include "sim/import/trace/json_pieces.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

namespace stepsim {
namespace {

constexpr std::size_t largest_value = std::size_t{1} << 26U;
constexpr std::size_t not_found = std::string_view::npos;

bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  for (std::size_t at = text.find('"', opening + 1); at != not_found; at = text.find('"', at + 1)) {
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at;
  }
  return not_found;
}

/// The length of the value with which the text begins, or `not_found` if it goes on past the end.
std::size_t length_of_value(std::string_view text) {
  if (text.front() != '"' && text.front() != '{' && text.front() != '[') return text.find_first_of(",]} \n\t\r");
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') at = closing_quote(text, at);
    if (at == not_found) break;
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (depth == 0) return at + 1;
  }
  return not_found;
}

int within_int(std::int64_t count) {
  return static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
}

}  // namespace

JsonPieces::JsonPieces(TraceBytes& bytes) : bytes_(bytes) {
  refill();
  const std::string_view start(buffer_.data(), end_);
  if (start.starts_with("\xef\xbb\xbf")) next_ = 3;
  if (start.substr(0, 4).find('\0') != not_found)
    throw InputError(bytes.position(), "this is UTF-16 text, which no profiler writes; save it as UTF-8");
}

bool JsonPieces::refill() {
  const std::string_view dropped(buffer_.data(), start_);
  const std::size_t last_break = dropped.rfind('\n');
  lines_dropped_ += std::ranges::count(dropped, '\n');
  if (last_break != not_found) columns_dropped_ = 0;
  columns_dropped_ += static_cast<std::int64_t>(dropped.size() - (last_break + 1));
  buffer_.resize(end_);
  buffer_.erase(0, start_);
  next_ -= start_;
  start_ = 0;
  const std::size_t added = bytes_.append_to(buffer_, std::max(TraceBytes::block_bytes, buffer_.size()));
  end_ = buffer_.size();
  buffer_.append(padding, ' ');
  return added > 0;
}

bool JsonPieces::skip_space() {
  do {
    while (next_ < end_ && is_space(buffer_[next_])) ++next_;
    start_ = next_;
  } while (next_ == end_ && refill());
  return next_ < end_;
}

bool JsonPieces::take(char wanted) {
  if (!skip_space()) refuse_end();
  if (buffer_[next_] != wanted) return false;
  ++next_;
  return true;
}

void JsonPieces::expect(char wanted) {
  if (!take(wanted)) refuse(fmt::format("'{}' is missing", wanted));
}

bool JsonPieces::has_more(char closing) {
  if (take(closing)) return false;
  expect(',');
  return !take(closing);  // Some versions of the profiler leave a comma after the last item.
}

std::string_view JsonPieces::value() {
  if (!skip_space()) refuse_end();
  for (;;) {
    const std::string_view rest(&buffer_[start_], end_ - start_);
    if (const std::size_t length = length_of_value(rest); length != not_found) {
      if (length == 0) refuse("a value is missing");
      next_ = start_ + length;
      return rest.substr(0, length);
    }
    if (rest.size() > largest_value) refuse(fmt::format("a value does not end within {} MiB", largest_value >> 20U));
    if (!refill()) refuse_end();
  }
}

void JsonPieces::expect_end() {
  if (skip_space()) refuse("more follows the end of the trace");
}

Position JsonPieces::position_of(std::size_t offset) const {
  const std::string_view before(buffer_.data(), offset);
  const std::size_t last_break = before.rfind('\n');
  const auto in_line = static_cast<std::int64_t>(offset - (last_break + 1));
  return bytes_.position(within_int(1 + lines_dropped_ + std::ranges::count(before, '\n')),
                         within_int(1 + in_line + (last_break == not_found ? columns_dropped_ : 0)));
}

void JsonPieces::refuse(std::string_view fault) const {
  throw InputError(position(), "the trace is damaged here: {}; copy or record it again", fault);
}

void JsonPieces::refuse_end() const {
  throw InputError(position(),
                   "the trace is cut short: what begins here never ends. Copy it again, or let the profiler finish "
                   "writing it");
}

}  // namespace stepsim
