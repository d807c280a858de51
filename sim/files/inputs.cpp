#include "sim/files/inputs.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include "sim/core/error.hpp"

namespace stepsim {
namespace {

struct InputRecord {
  std::mutex mutex;
  bool is_kept = false;
  std::map<std::filesystem::path, std::optional<std::string>> texts;
};

InputRecord& input_record() {
  static InputRecord record;
  return record;
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

}  // namespace

void keep_inputs() {
  InputRecord& record = input_record();
  const std::scoped_lock lock(record.mutex);
  record.is_kept = true;
}

std::string kept_text(const std::filesystem::path& path, const std::function<std::string()>& read) {
  InputRecord& record = input_record();
  const std::scoped_lock lock(record.mutex);
  if (!record.is_kept) return read();
  std::optional<std::string>& text = record.texts[path];
  if (!text) text = read();
  return *text;
}

void note_input(const std::filesystem::path& path) {
  InputRecord& record = input_record();
  const std::scoped_lock lock(record.mutex);
  if (record.is_kept) record.texts.try_emplace(path);
}

void release_input(const std::filesystem::path& path) {
  InputRecord& record = input_record();
  const std::scoped_lock lock(record.mutex);
  std::erase_if(record.texts, [&](const auto& entry) { return is_same_file(entry.first, path); });
}

void check_differs(const std::filesystem::path& output, const std::filesystem::path& input) {
  if (is_same_file(output, input))
    throw InputError({}, fmt::format("the output would replace '{}'; name another file for it", input.string()));
}

void check_is_no_input(const std::filesystem::path& output) {
  InputRecord& record = input_record();
  const std::scoped_lock lock(record.mutex);
  for (const auto& entry : record.texts) check_differs(output, entry.first);
}

}  // namespace stepsim
