#include "sim/import/shell/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/import_file.hpp"

namespace stepsim {
namespace {

bool opens_group(char letter) {
  return contains("'\"`({", std::string_view(&letter, 1));
}

class Tokenizer {
 public:
  Tokenizer(std::string_view text, Position start) : text_(text), place_(std::move(start)) {}

  std::vector<ShellToken> split() {
    while (at_ < text_.size()) blaming(Position(place_), [&] { step(); });
    end_word();
    return std::move(tokens_);
  }

 private:
  void advance(std::size_t to, bool keep) {
    const std::string_view passed = text_.substr(at_, to - at_);
    if (keep && word_.text.empty()) word_.line = place_.line;
    if (keep) word_.text += passed;
    place_.line += static_cast<int>(std::ranges::count(passed, '\n'));
    at_ += passed.size();
  }

  void end_word() {
    if (word_.text.empty()) return;
    if (word_.text == "]]") in_test_ = false;
    if (word_.text == "[[" && begins_command_) in_test_ = true;
    begins_command_ = is_one_of(word_.text, {"if", "then", "elif", "else", "while", "until", "do", "in", "!", "{"});
    tokens_.push_back(std::exchange(word_, {}));
  }

  void add_operator(std::string_view rest) {
    end_word();
    const bool is_double = is_one_of(rest.substr(0, 2), {"&&", "||", ";;", ";&", "|&"});
    tokens_.push_back({std::string(rest.substr(0, is_double ? 2 : 1)), place_.line, true});
    advance(at_ + (is_double ? 2 : 1), false);
    begins_command_ = true;
    if (rest.front() == '\n' && !delimiter_.empty()) skip_document();
  }

  /// A here-document holds a configuration or a message, whose quotes need not match.
  void skip_document() {
    std::string_view rest = text_.substr(at_);
    while (!rest.empty() && trimmed(take_line(rest)) != delimiter_) continue;
    advance(text_.size() - rest.size(), false);
    delimiter_.clear();
  }

  void note_document(std::string_view rest) {
    end_word();
    const std::size_t start = std::min(rest.size(), rest.find_first_not_of("<- '\"\\"));
    delimiter_ = rest.substr(start, name_length(rest.substr(start)));
    advance(at_ + std::min(rest.size(), rest.find_first_not_of("'\"", start + delimiter_.size())), false);
  }

  [[nodiscard]] bool is_operator(std::string_view rest) const {
    if (in_test_ && word_.text != "]]") return false;
    if (rest.front() == '&') return !rest.starts_with("&>") && !word_.text.ends_with('>') && !word_.text.ends_with('<');
    if (rest.front() == '(') return begins_command_ && word_.text.empty() && !rest.starts_with("((");
    return contains("\n;|)", rest.substr(0, 1));
  }

  /// Of `$[a + b]` or of the subscript in `NAME[a + b]=`, whose spaces end no word. Zero for anything else.
  [[nodiscard]] std::size_t subscript_length(std::string_view rest) const {
    if (rest.front() != '[' || word_.text.empty()) return 0;
    const std::size_t end = rest.substr(0, 256).find_first_of("]\n");
    if (end == std::string_view::npos || rest[end] != ']') return 0;
    return word_.text.ends_with('$') || rest.substr(end).starts_with("]=") ? end + 1 : 0;
  }

  void add_group(std::string_view rest) {
    const std::size_t end = end_of_group(text_, at_);
    if (end == std::string_view::npos)
      throw InputError({}, "this {} is never closed, so the script may be cut short", rest.front());
    advance(end, true);
    if (rest.starts_with("()") && !contains(word_.text, "=")) end_word();  // As in `name(){`.
  }

  void step() {
    const std::string_view rest = text_.substr(at_);
    const char letter = rest.front();
    if (letter == '\\') {
      // People leave spaces after the backslash that continues a line.
      const std::size_t next = std::min(rest.size(), rest.find_first_not_of(" \t", 1));
      const bool continues = next == rest.size() || rest[next] == '\n';
      advance(at_ + (continues ? next + 1 : 2), !continues);
    } else if (letter == '#' && word_.text.empty()) {
      advance(text_.find('\n', at_), false);
    } else if (rest.starts_with("<<") && !rest.starts_with("<<<") && !word_.text.ends_with('<')) {
      note_document(rest);
    } else if (is_operator(rest)) {
      add_operator(rest);
    } else if (const std::size_t length = subscript_length(rest); length > 0) {
      advance(at_ + length, true);
    } else if (is_blank(letter)) {
      end_word();
      advance(at_ + 1, false);
    } else if (opens_group(letter) && (word_.text.ends_with('$') || (letter != '{' && !(letter == '(' && in_test_)))) {
      add_group(rest);
    } else {
      advance(at_ + 1, true);
    }
  }

  std::string_view text_;
  Position place_;
  std::size_t at_ = 0;
  ShellToken word_;
  std::vector<ShellToken> tokens_;
  std::string delimiter_;  ///< Of the here-document that begins on the next line.
  bool begins_command_ = true;
  bool in_test_ = false;  ///< Between `[[` and `]]`, where operators are words.
};

}  // namespace

std::vector<ShellToken> shell_tokens(std::string_view text, const Position& start) {
  return Tokenizer(text, start).split();
}

std::size_t end_of_group(std::string_view text, std::size_t open, int depth) {
  check_nesting(depth);
  const char opener = text[open];
  const bool is_bracket = opener == '(' || opener == '{';
  const char closer = opener == '(' ? ')' : (opener == '{' ? '}' : opener);
  for (std::size_t at = open + 1; at < text.size();) {
    const char letter = text[at];
    const bool expands = text[at - 1] == '$' && (letter == '(' || letter == '{');
    if (letter == closer) return at + 1;
    if (opener != '\'' && letter == '\\') {
      at += 2;
    } else if (opener == '(' && letter == '#' && is_blank(text[at - 1])) {
      at = text.find('\n', at);
    } else if (is_bracket ? opens_group(letter) : (opener == '"' && expands)) {
      at = end_of_group(text, at, depth + 1);
    } else {
      ++at;
    }
  }
  return std::string_view::npos;
}

std::size_t name_length(std::string_view text) {
  const auto* end =
      std::ranges::find_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return end - text.begin();
}

bool is_blank(char letter) {
  return std::isspace(static_cast<unsigned char>(letter)) != 0;
}

}  // namespace stepsim
