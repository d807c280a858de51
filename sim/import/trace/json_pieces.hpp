#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/import/trace/trace_bytes.hpp"

namespace stepsim {

/// Cuts a JSON document of any size into values that a parser can take one at a time. It follows brackets and quotes,
/// and leaves all else to that parser.
class JsonPieces {
 public:
  /// How many bytes may be read past the end of a value.
  static constexpr std::size_t padding = 128;

  explicit JsonPieces(TraceBytes& bytes);

  /// Takes the next character that is not white space, if it is this one.
  bool take(char wanted);
  void expect(char wanted);
  /// After an item of a list or an object: whether another follows. Takes the comma or the `closing` bracket.
  bool has_more(char closing);
  /// The text of the next value, which lasts until the next call.
  std::string_view value();
  void expect_end();

  /// Of the last value, or of what was found in place of the expected.
  [[nodiscard]] Position position() const { return position_of(start_); }
  [[noreturn]] void refuse(std::string_view fault) const;

 private:
  /// Drops what lies before `start_`. False at the end of the input.
  bool refill();
  bool skip_space();
  [[nodiscard]] Position position_of(std::size_t offset) const;
  [[noreturn]] void refuse_end() const;

  TraceBytes& bytes_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t next_ = 0;
  std::size_t end_ = 0;  ///< The padding follows.
  std::int64_t lines_dropped_ = 0;
  std::int64_t columns_dropped_ = 0;
};

}  // namespace stepsim
