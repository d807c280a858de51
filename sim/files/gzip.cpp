#include "sim/files/gzip.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include "sim/core/units.hpp"

namespace stepsim {

void GzipReader::Close::operator()(gzFile_s* file) const {
  gzclose(file);
}

GzipReader::GzipReader(const std::filesystem::path& path, const Position& blame)
    : file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb")) {
  if (!file_) {
    throw InputError(blame, fmt::format("cannot read '{}': {}; check the path", path.string(),
                                        std::generic_category().message(errno)));
  }
  gzbuffer(file_.get(), 1U << 17U);
}

std::size_t GzipReader::append_to(std::string& buffer, std::size_t count, const Position& place) {
  const std::size_t before = buffer.size();
  buffer.resize(before + count);
  count = std::max(0, gzread(file_.get(), &buffer[before], static_cast<unsigned>(count)));
  buffer.resize(before + count);
  delivered_ += count;
  int fault = Z_OK;
  gzerror(file_.get(), &fault);
  if (fault == Z_ERRNO)
    throw InputError(place, fmt::format("cannot be read: {}; check the path", std::generic_category().message(errno)));
  if (fault != Z_OK) {
    throw InputError(place, fmt::format("the gzip data is {} after {} of content; copy the file again",
                                        fault == Z_BUF_ERROR ? "cut short" : "damaged",
                                        pretty(Bytes(static_cast<double>(delivered_)))));
  }
  return count;
}

}  // namespace stepsim
