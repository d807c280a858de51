#include "sim/core/units.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

std::string refusal_of(std::string_view text, Dimension dimension) {
  return input_error([&] { parse_quantity(text, dimension); });
}

}  // namespace

TEST_CASE("Units tell bits from bytes and decimal from binary", "[core]") {
  using enum Dimension;
  CHECK(parse_quantity("80 GB", bytes) == 80e9);
  CHECK(parse_quantity("80GiB", bytes) == 80 * 0x1p30);
  CHECK(parse_quantity("80 Gb", bytes) == 80e9 / 8);
  CHECK(parse_quantity("4294967297", bytes) == 0x1p32 + 1);
  CHECK(parse_quantity("8e9", flops) == 8e9);
  CHECK(parse_quantity("400 Gb/s", byte_rate) == 400e9 / 8);
  CHECK(parse_quantity("400Gbps", byte_rate) == 400e9 / 8);
  CHECK(parse_quantity("400\u00a0GB/s", byte_rate) == 400e9);
  CHECK(parse_quantity("989 TFLOP/s", flop_rate) == 989e12);
  CHECK(parse_quantity("1.5 kW", watts) == 1500);
  const std::map<std::string, double> times{{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                                            {"s", 1},      {"min", 60},  {"h", 3600},  {"d", 86400}};
  for (const auto& [unit, factor] : times) CHECK(parse_quantity("2 " + unit, seconds) == 2 * factor);
}

TEST_CASE("A quantity that could be misread is refused with the cure", "[core]") {
  using enum Dimension;
  CHECK_THAT(refusal_of("400 gb/s", byte_rate), says("GB/s for bytes") && says("Gb/s for bits"));
  CHECK_THAT(refusal_of("400", byte_rate), says("needs a unit") && says("GB/s"));
  CHECK_THAT(refusal_of("5", seconds), says("needs a unit"));
  CHECK_THAT(refusal_of("100 ms", byte_rate), says("is a time") && says("bandwidth"));
  CHECK_THAT(refusal_of("1,5 GB", bytes), says("decimal point"));
  for (const char* text : {"", "nan", ".nan", "inf", "1e999", "GB"})
    CHECK_THAT(refusal_of(text, bytes), says("is not a size"));
}

TEST_CASE("Numbers are decimal and fill their text", "[core]") {
  CHECK(parse_number("010") == 10);
  CHECK(parse_number(" +2.5e3 ") == 2500);
  for (const char* text : {"8x", "0x10", "1 000", "nan", ""}) CHECK_FALSE(parse_number(text));
}

TEST_CASE("Quantities print with three digits in a unit that suits them", "[core]") {
  CHECK(pretty(Seconds(0.00125)) == "1.25 ms");
  CHECK(pretty(Seconds(0.99999)) == "1 s");
  CHECK(pretty(Seconds(90)) == "90 s");
  CHECK(pretty(Seconds(3 * 86400)) == "3 d");
  CHECK(pretty(Bytes(16'060'522'496)) == "16.1 GB");
  CHECK(pretty(ByteRate(unlimited)) == "unlimited");
  CHECK(counted(1, "rank") == "1 rank");
  CHECK(counted(16384, "micro-batch") == "16,384 micro-batches");
}

}  // namespace stepsim::test
