#include "sim/output/hdf5.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include <hdf5.h>
#include <zlib.h>

#include "sim/core/error.hpp"
#include "sim/output/seal.hpp"

namespace stepsim {
namespace {

/// Smaller arrays are not worth compressing.
constexpr std::size_t smallest_compressed_bytes = 1 << 17;
constexpr std::size_t chunk_bytes = 1 << 19;
constexpr std::size_t most_elements_read = 1U << 28U;

[[noreturn]] void throw_damaged() {
  throw InputError({}, "the file is damaged, or is not a result of stepsim; run the scenario again");
}

template <class Status>
Status checked(Status status) {
  if (status < 0) throw_damaged();
  return status;
}

/// Any other kind of handle: a type, a space or a list of properties.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Reading more than one value would overrun the caller's variable.
void check_single(hid_t attribute) {
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) throw_damaged();
}

/// Without time stamps, equal results are equal files.
hid_t timeless(hid_t property_class) {
  const hid_t properties = checked(H5Pcreate(property_class));
  H5Pset_obj_track_times(properties, false);
  return properties;
}

hid_t text_type(std::size_t size) {
  const hid_t type = checked(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, size);
  H5Tset_cset(type, H5T_CSET_UTF8);
  if (size != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

/// Takes over text that the library allocated.
std::string taken(char* letters) {
  std::string text = letters != nullptr ? letters : "";
  H5free_memory(letters);
  return text;
}

void silence_errors() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::vector<Bytef> deflated(std::span<const double> values) {
  uLongf size = compressBound(values.size_bytes());
  std::vector<Bytef> bytes(size);
  if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes(), 1) != Z_OK)
    throw std::bad_alloc();
  return {bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(size)};
}

}  // namespace

Hdf5::Hdf5(std::int64_t id) : id_(checked(id)) {}

Hdf5::Hdf5(Hdf5&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}

Hdf5::~Hdf5() {
  if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
}

Hdf5 Hdf5::create_in_memory() {
  silence_errors();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, 1 << 20, false);
  return Hdf5(H5Fcreate("result in memory", H5F_ACC_TRUNC, Handle(timeless(H5P_FILE_CREATE)), access));
}

Hdf5 Hdf5::open_file(const std::filesystem::path& path) {
  silence_errors();
  if (seal_is_broken(path)) throw InputError({}, "the file is damaged; run the scenario again");
  return Hdf5(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

std::string Hdf5::image() const {
  checked(H5Fflush(id_, H5F_SCOPE_GLOBAL));
  std::string bytes(checked(H5Fget_file_image(id_, nullptr, 0)), '\0');
  checked(H5Fget_file_image(id_, bytes.data(), bytes.size()));
  return sealed(std::move(bytes));
}

// These change the file, which the handle only names.
// NOLINTBEGIN(readability-make-member-function-const)

Hdf5 Hdf5::add_group(const std::string& name) {
  return Hdf5(H5Gcreate2(id_, name.c_str(), H5P_DEFAULT, Handle(timeless(H5P_GROUP_CREATE)), H5P_DEFAULT));
}

Hdf5 Hdf5::add_array(const std::string& name, std::int64_t type, std::size_t count, const void* values) {
  const Handle properties(timeless(H5P_DATASET_CREATE));
  if (count * H5Tget_size(type) >= smallest_compressed_bytes) {
    const hsize_t chunk = std::clamp<std::size_t>(chunk_bytes / H5Tget_size(type), 1, count);
    H5Pset_chunk(properties, 1, &chunk);
    H5Pset_shuffle(properties);
    H5Pset_deflate(properties, 1);
  }
  const hsize_t extent = count;
  Hdf5 dataset(H5Dcreate2(id_, name.c_str(), type, Handle(H5Screate_simple(1, &extent, nullptr)), H5P_DEFAULT,
                          properties, H5P_DEFAULT));
  if (count > 0) checked(H5Dwrite(dataset.id_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  return dataset;
}

Hdf5 Hdf5::add(const std::string& name, std::span<const double> values) {
  return add_array(name, H5T_NATIVE_DOUBLE, values.size(), values.data());
}

Hdf5 Hdf5::add(const std::string& name, std::span<const int> values) {
  return add_array(name, H5T_NATIVE_INT, values.size(), values.data());
}

Hdf5 Hdf5::add(const std::string& name, std::span<const std::string> values) {
  std::size_t width = 1;
  for (const std::string& value : values) width = std::max(width, value.size());
  std::string packed(width * values.size(), '\0');
  for (std::size_t index = 0; index < values.size(); ++index) std::ranges::copy(values[index], &packed[index * width]);
  return add_array(name, Handle(text_type(width)), values.size(), packed.data());
}

void Hdf5::add_text(const std::string& name, const std::string& text) {
  const Handle type(text_type(H5T_VARIABLE));
  const Hdf5 dataset(H5Dcreate2(id_, name.c_str(), type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT,
                                Handle(timeless(H5P_DATASET_CREATE)), H5P_DEFAULT));
  const char* letters = text.c_str();
  checked(H5Dwrite(dataset.id_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(&letters)));
}

Hdf5 Hdf5::add_matrix(const std::string& name, std::span<const int> row_keys, int columns, const RowFiller& fill) {
  const std::size_t width = columns;
  const std::size_t rows_in_chunk = std::clamp<std::size_t>(chunk_bytes / sizeof(double) / width, 1, row_keys.size());
  const std::array<hsize_t, 2> extents{row_keys.size(), width};
  const std::array<hsize_t, 2> chunk{rows_in_chunk, width};
  const Handle properties(timeless(H5P_DATASET_CREATE));
  H5Pset_chunk(properties, 2, chunk.data());
  H5Pset_deflate(properties, 1);
  Hdf5 dataset(H5Dcreate2(id_, name.c_str(), H5T_NATIVE_DOUBLE, Handle(H5Screate_simple(2, extents.data(), nullptr)),
                          H5P_DEFAULT, properties, H5P_DEFAULT));

  std::map<std::vector<int>, std::vector<Bytef>> chunks;
  std::vector<double> values(rows_in_chunk * width);
  for (std::size_t first = 0; first < row_keys.size(); first += rows_in_chunk) {
    const std::span<const int> keys = row_keys.subspan(first, std::min(rows_in_chunk, row_keys.size() - first));
    std::vector<Bytef>& bytes = chunks[{keys.begin(), keys.end()}];
    if (bytes.empty()) {
      for (std::size_t row = 0; row < keys.size(); ++row)
        fill(keys[row], std::span(values).subspan(row * width, width));
      bytes = deflated(values);
    }
    const std::array<hsize_t, 2> origin{first, 0};
    checked(H5Dwrite_chunk(dataset.id_, H5P_DEFAULT, 0, origin.data(), bytes.size(), bytes.data()));
  }
  return dataset;
}

void Hdf5::add_alias(const std::string& name, const Hdf5& group) {
  checked(H5Lcreate_hard(group.id_, name.c_str(), id_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5::set_attribute(const std::string& name, const std::string& text) {
  const Handle type(text_type(H5T_VARIABLE));
  const char* letters = text.c_str();
  checked(H5Awrite(Handle(H5Acreate2(id_, name.c_str(), type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)),
                   type, static_cast<void*>(&letters)));
}

void Hdf5::set_attribute(const std::string& name, int number) {
  checked(H5Awrite(
      Handle(H5Acreate2(id_, name.c_str(), H5T_NATIVE_INT, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)),
      H5T_NATIVE_INT, &number));
}

// NOLINTEND(readability-make-member-function-const)

bool Hdf5::has(const std::string& name) const {
  return H5Lexists(id_, name.c_str(), H5P_DEFAULT) > 0;
}

Hdf5 Hdf5::open(const std::string& name) const {
  return Hdf5(H5Oopen(id_, name.c_str(), H5P_DEFAULT));
}

std::vector<std::string> Hdf5::children() const {
  H5G_info_t info;
  checked(H5Gget_info(id_, &info));
  std::vector<std::string> names;
  for (hsize_t index = 0; index < info.nlinks; ++index) {
    const auto name_into = [&](std::string& buffer) {
      return checked(H5Lget_name_by_idx(id_, ".", H5_INDEX_NAME, H5_ITER_INC, index, buffer.data(), buffer.size() + 1,
                                        H5P_DEFAULT));
    };
    std::string& name = names.emplace_back();
    name.resize(name_into(name));
    name_into(name);
  }
  return names;
}

bool Hdf5::has_attribute(const std::string& name) const {
  return H5Aexists(id_, name.c_str()) > 0;
}

std::string Hdf5::text_attribute(const std::string& name) const {
  const Handle attribute(H5Aopen(id_, name.c_str(), H5P_DEFAULT));
  check_single(attribute);
  char* letters = nullptr;
  checked(H5Aread(attribute, Handle(text_type(H5T_VARIABLE)), static_cast<void*>(&letters)));
  return taken(letters);
}

int Hdf5::integer_attribute(const std::string& name) const {
  const Handle attribute(H5Aopen(id_, name.c_str(), H5P_DEFAULT));
  check_single(attribute);
  int number = 0;
  checked(H5Aread(attribute, H5T_NATIVE_INT, &number));
  return number;
}

std::size_t Hdf5::elements() const {
  const auto count = static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(id_)))));
  if (count > most_elements_read)
    throw InputError({}, "this table is too large to export; read a part of it with h5py");
  return count;
}

bool Hdf5::holds_integers() const {
  return H5Tget_class(Handle(H5Dget_type(id_))) == H5T_INTEGER;
}

std::vector<double> Hdf5::reals() const {
  std::vector<double> values(elements());
  if (!values.empty()) checked(H5Dread(id_, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

std::vector<int> Hdf5::integers() const {
  std::vector<int> values(elements());
  if (!values.empty()) checked(H5Dread(id_, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

std::string Hdf5::text() const {
  if (elements() != 1) throw_damaged();
  char* letters = nullptr;
  checked(H5Dread(id_, Handle(text_type(H5T_VARIABLE)), H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(&letters)));
  return taken(letters);
}

std::vector<std::string> Hdf5::texts() const {
  const std::size_t width = H5Tget_size(Handle(H5Dget_type(id_)));
  std::string packed(width * elements(), '\0');
  if (!packed.empty()) checked(H5Dread(id_, Handle(text_type(width)), H5S_ALL, H5S_ALL, H5P_DEFAULT, packed.data()));
  std::vector<std::string> values;
  for (std::size_t at = 0; at < packed.size(); at += width)
    values.emplace_back(&packed[at], ::strnlen(&packed[at], width));
  return values;
}

}  // namespace stepsim
