#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <typeindex>

namespace stepsim {

/// The files that one command has read. A sweep reads its scenario again for each point, and must get the same text
/// even from a pipe, or while the user edits it. And no output may replace an input.
/// Copies share one record, which any thread may use.
class InputFiles {
 public:
  InputFiles();

  /// What `read` returned when this path was first asked for. `read` must not use this record.
  template <class Content>
  std::shared_ptr<const Content> once(const std::filesystem::path& path, const std::function<Content()>& read) const {
    const auto read_shared = [&] { return std::make_shared<const Content>(read()); };
    return std::static_pointer_cast<const Content>(kept(path, typeid(Content), read_shared));
  }

  /// For an input that is read in another way, or only later.
  void note(const std::filesystem::path& path) const;

  /// Throws if writing `output` would destroy one of them.
  void protect_from(const std::filesystem::path& output) const;

 private:
  struct Record;
  using AnyContent = std::shared_ptr<const void>;

  AnyContent kept(const std::filesystem::path& path, std::type_index type,
                  const std::function<AnyContent()>& read) const;

  std::shared_ptr<Record> record_;
};

}  // namespace stepsim
