#include "sim/import/yaml_text.hpp"

#include <algorithm>
#include <cctype>
#include <system_error>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/files/files.hpp"

namespace stepsim {
namespace {

constexpr int comment_width = 100;

/// A character that steers a terminal, or that some YAML reader takes for the end of a line.
struct Control {
  unsigned code = 0;
  std::size_t bytes = 0;  ///< Zero if the text begins with no such character.
};

Control control_at(std::string_view text) {
  const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  if (byte(0) < ' ' || byte(0) == 0x7f) return {byte(0), 1};
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) return {byte(1), 2};
  if (text.starts_with("\u2028")) return {0x2028, 3};
  if (text.starts_with("\u2029")) return {0x2029, 3};
  return {};
}

std::string on_one_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const Control control = control_at(text);
    line += control.bytes > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(1, control.bytes));
  }
  return as_utf8(line);
}

}  // namespace

std::string yaml_comment(std::string_view text, int indent) {
  const std::string words = on_one_line(text);
  std::string lines;
  std::string line = std::string(indent, ' ') + '#';
  for (const std::string_view word : split(words, ' ')) {
    if (word.empty()) continue;
    if (count_of(line) + 1 + count_of(word) > comment_width && count_of(line) > indent + 3) {
      lines += line + '\n';
      line = std::string(indent, ' ') + "#  ";
    }
    line += fmt::format(" {}", word);
  }
  return lines + line + '\n';
}

std::string yaml_scalar(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-./").find(static_cast<char>(letter)) != std::string::npos;
  };
  if (!text.empty() && text.front() != '-' && lower_case(text) != "null" && std::ranges::all_of(text, is_plain))
    return std::string(text);
  std::string quoted = "\"";
  while (!text.empty()) {
    const Control control = control_at(text);
    if (text.front() == '"' || text.front() == '\\') quoted += '\\';
    quoted += control.bytes > 0 ? fmt::format("\\u{:04x}", control.code) : std::string(1, text.front());
    text.remove_prefix(std::max<std::size_t>(1, control.bytes));
  }
  return quoted + '"';
}

std::string yaml_heading(const ImportRequest& request, const Imported& imported) {
  std::string text = yaml_comment(imported.summary);
  const bool is_folder = request.path != request.file.path();
  text += yaml_comment(fmt::format("Imported from {}", is_folder ? request.path.string() : request.file.source().name));
  for (const std::string& assumption : imported.assumptions) text += yaml_comment("Assumed: " + assumption);
  for (const std::string& warning : imported.warnings.messages()) text += yaml_comment("Warning: " + warning);
  return text;
}

std::string path_from_output(const ImportRequest& request, const std::filesystem::path& path) {
  if (path.is_absolute() || !request.output.has_parent_path()) return path.generic_string();
  std::error_code ignored;
  const std::filesystem::path absolute = std::filesystem::absolute(path, ignored);
  const std::filesystem::path relative = std::filesystem::relative(absolute, request.output.parent_path(), ignored);
  return (relative.empty() ? absolute : relative).generic_string();
}

}  // namespace stepsim
