#include "sim/io/trace/trace_bytes.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <zlib.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

constexpr std::uint64_t most_bytes = std::uint64_t{1} << 35U;

}  // namespace

void TraceBytes::Close::operator()(gzFile_s* file) const {
  gzclose(file);
}

TraceBytes::TraceBytes(const std::filesystem::path& path, const Position& blame)
    : source_(Position::of(path.string()).source), file_(gzopen(path.c_str(), "rb")) {
  if (!file_) {
    throw InputError(blame, fmt::format("cannot read '{}': {}; check the path", path.string(),
                                        std::generic_category().message(errno)));
  }
  gzbuffer(file_.get(), 1U << 17U);
}

TraceBytes::TraceBytes(std::string name, std::string_view bytes)
    : source_(Position::of(std::move(name)).source), memory_(bytes) {}

std::size_t TraceBytes::append_to(std::string& buffer, std::size_t count) {
  if (!file_) {
    count = std::min(count, memory_.size());
    buffer.append(memory_.substr(0, count));
    memory_.remove_prefix(count);
    return count;
  }
  const std::size_t before = buffer.size();
  buffer.resize(before + count);
  count = std::max(0, gzread(file_.get(), &buffer[before], static_cast<unsigned>(count)));
  buffer.resize(before + count);
  delivered_ += count;
  int fault = Z_OK;
  gzerror(file_.get(), &fault);
  if (fault == Z_ERRNO) throw InputError(position(), "cannot be read: " + std::generic_category().message(errno));
  if (fault != Z_OK) {
    throw InputError(position(), fmt::format("the gzip data is {} after {} of content; copy the file again",
                                             fault == Z_BUF_ERROR ? "cut short" : "damaged",
                                             pretty(Bytes(static_cast<double>(delivered_)))));
  }
  if (delivered_ > most_bytes) {
    throw InputError(
        position(), fmt::format("this is over the limit of {} GiB for a trace; record fewer steps", most_bytes >> 30U));
  }
  return count;
}

}  // namespace stepsim
