#include "sim/files/text.hpp"

#include <algorithm>

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

namespace stepsim {
namespace {

struct Decoded {
  std::string text;
  std::string_view fault;  ///< Why the text stops short, if it does.

  /// Makes it an output stream. RapidJSON 1.1's own buffer does arithmetic on a null pointer, which sanitizers stop at.
  void Put(char byte) { text += byte; }  // NOLINT(readability-identifier-naming): the library's name.
};

/// RapidJSON's stream is no parser: it reads any text, in the encoding that its byte-order mark names.
Decoded decoded(std::string_view bytes) {
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(memory);
  Decoded out;
  std::string_view& fault = out.fault;
  while (fault.empty() && in.Peek() != 0) {
    if (!ToUtf8::Transcode(in, out))
      fault = "this character is neither UTF-8 nor UTF-16; save the file as UTF-8, which Excel calls 'CSV UTF-8'";
  }
  if (fault.empty() && in.Tell() < bytes.size())
    fault = "this is not a text file, since it has NUL bytes; check the path, or remove them with 'tr -d \\\\0'";
  return out;
}

}  // namespace

std::string as_utf8(std::string_view bytes, const Position& file) {
  auto [text, fault] = decoded(bytes);
  // Excel for the Mac ends its lines with a carriage return alone.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  if (fault.empty()) return std::move(text);
  const auto line = static_cast<int>(std::ranges::count(text, '\n')) + 1;
  const auto column = static_cast<int>(text.size() - (text.rfind('\n') + 1)) + 1;
  throw InputError({file.source, line, column}, fault);
}

std::string leading_text(std::string_view bytes) {
  return decoded(bytes).text;
}

}  // namespace stepsim
