#include "sim/files/inputs.hpp"

#include <map>
#include <mutex>
#include <system_error>

#include <fmt/format.h>

#include "sim/core/error.hpp"

namespace stepsim {

struct InputFiles::Record {
  std::mutex mutex;
  std::map<std::filesystem::path, std::map<std::type_index, AnyContent>> files;
};

InputFiles::InputFiles() : record_(std::make_shared<Record>()) {}

InputFiles::AnyContent InputFiles::kept(const std::filesystem::path& path, std::type_index type,
                                        const std::function<AnyContent()>& read) const {
  const std::scoped_lock lock(record_->mutex);
  AnyContent& content = record_->files[path][type];
  if (!content) content = read();
  return content;
}

void InputFiles::note(const std::filesystem::path& path) const {
  const std::scoped_lock lock(record_->mutex);
  record_->files.try_emplace(path);
}

void InputFiles::protect_from(const std::filesystem::path& output) const {
  const std::scoped_lock lock(record_->mutex);
  for (const auto& [input, contents] : record_->files) {
    if (std::error_code ignored; std::filesystem::equivalent(output, input, ignored))
      throw InputError({}, fmt::format("the output would replace '{}'; name another file for it", input.string()));
  }
}

}  // namespace stepsim
