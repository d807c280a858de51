#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace stepsim {

/// A file, a group or a dataset of HDF5, closed when this goes. hdf5.cpp is the only user of that library.
/// Failures to read throw an InputError, since they mean a damaged file.
class Hdf5 {
 public:
  /// Fills one row of a matrix, for a key that rows with the same content share.
  using RowFiller = std::function<void(int key, std::span<double> row)>;

  static Hdf5 create_in_memory();
  static Hdf5 open_file(const std::filesystem::path& path);
  Hdf5(Hdf5&& other) noexcept;
  Hdf5(const Hdf5&) = delete;
  Hdf5& operator=(const Hdf5&) = delete;
  Hdf5& operator=(Hdf5&&) = delete;
  ~Hdf5();

  /// The bytes of a file that was created in memory.
  [[nodiscard]] std::string image() const;

  Hdf5 add_group(const std::string& name);
  Hdf5 add(const std::string& name, std::span<const double> values);
  Hdf5 add(const std::string& name, std::span<const int> values);
  Hdf5 add(const std::string& name, std::span<const std::string> values);
  void add_text(const std::string& name, const std::string& text);
  /// Equal blocks of rows are compressed once, so a million equal steps cost little more than one.
  Hdf5 add_matrix(const std::string& name, std::span<const int> row_keys, int columns, const RowFiller& fill);
  /// Gives an object of another group a name here too.
  void add_alias(const std::string& name, const Hdf5& group);
  void set_attribute(const std::string& name, const std::string& text);
  void set_attribute(const std::string& name, int number);

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Hdf5 open(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> children() const;
  [[nodiscard]] bool has_attribute(const std::string& name) const;
  [[nodiscard]] std::string text_attribute(const std::string& name) const;
  [[nodiscard]] int integer_attribute(const std::string& name) const;
  [[nodiscard]] bool holds_integers() const;
  [[nodiscard]] std::vector<double> reals() const;
  [[nodiscard]] std::vector<int> integers() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  /// What `add_text` wrote.
  [[nodiscard]] std::string text() const;

 private:
  explicit Hdf5(std::int64_t id);

  Hdf5 add_array(const std::string& name, std::int64_t type, std::size_t count, const void* values);
  [[nodiscard]] std::size_t elements() const;

  std::int64_t id_;
};

}  // namespace stepsim
