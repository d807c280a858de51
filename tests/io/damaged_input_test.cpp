#include <fstream>
#include <iterator>

#include "sim/files/files.hpp"
#include "sim/import/importer.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

std::vector<std::string> contents_of(const std::filesystem::path& folder) {
  std::vector<std::string> texts;
  for (const std::filesystem::path& path : files_in(folder, {})) {
    std::ifstream file(path, std::ios::binary);
    texts.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return texts;
}

/// A seed that is refused would leave the fuzzer at the parser's first check.
std::vector<std::string> seeds_of(const FuzzTarget& target) {
  const std::filesystem::path tests = STEPSIM_TESTS_FOLDER;
  std::vector<std::string> texts;
  if (find_named(importers(), target.name) != nullptr) texts = contents_of(tests / "io/imports");
  std::erase_if(texts, [&](const std::string& text) { return !target.accepts(text); });
  const std::filesystem::path own = tests / "fuzz/seeds" / target.name;
  if (!exists(own)) return texts;
  for (const std::string& text : contents_of(own)) {
    CAPTURE(text);
    CHECK_NOTHROW(target.parse(text));
    texts.push_back(text);
  }
  return texts;
}

std::string damaged(std::string text, Random& random) {
  const auto at = static_cast<std::size_t>(random.below(count_of(text)));
  if (one_in(random, 4)) return text.substr(0, at);
  return text.replace(at, random.below(4), pick(random, {"", "0", "-1", "99999999999", "\n", "\"", "{", "$", "\xff"}));
}

}  // namespace

TEST_CASE("Each parser accepts its seeds, and reads or refuses a damaged one", "[io][property]") {
  for (const FuzzTarget& target : fuzz_targets()) {
    CAPTURE(target.name);
    const std::vector<std::string> sound = seeds_of(target);
    REQUIRE(!sound.empty());
    int refused = 0;
    for (int seed = 0; seed < seeds(60); ++seed) {
      Random random(digest_of(std::string_view(target.name), seed));
      const std::string text = damaged(sound[random.below(count_of(sound))], random);
      CAPTURE(text);
      CHECK_NOTHROW(refused += target.accepts(text) ? 0 : 1);
    }
    CHECK(refused > 0);
  }
}

}  // namespace stepsim::test
