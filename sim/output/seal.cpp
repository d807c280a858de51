#include "sim/output/seal.hpp"

#include <algorithm>
#include <fstream>
#include <string_view>
#include <system_error>

#include <fmt/format.h>
#include <zlib.h>

namespace stepsim {
namespace {

constexpr std::string_view seal_label = "\nstepsim crc32 ";

uLong checksum_of(std::string_view bytes, uLong so_far = 0) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string seal_of(uLong checksum) {
  return fmt::format("{}{:08x}\n", seal_label, checksum);
}

}  // namespace

std::string sealed(std::string bytes) {
  bytes += seal_of(checksum_of(bytes));
  return bytes;
}

bool seal_is_broken(const std::filesystem::path& path) {
  constexpr std::uintmax_t block_bytes = 1 << 19;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string seal = seal_of(0);
  if (error || size < seal.size()) return false;
  std::ifstream file(path, std::ios::binary);
  std::string block;
  uLong checksum = 0;
  for (std::uintmax_t left = size - seal.size(); left > 0; left -= block.size()) {
    block.resize(std::min(left, block_bytes));
    file.read(block.data(), std::ssize(block));
    checksum = checksum_of(block, checksum);
  }
  return file.read(seal.data(), std::ssize(seal)) && seal.starts_with(seal_label) && seal != seal_of(checksum);
}

}  // namespace stepsim
