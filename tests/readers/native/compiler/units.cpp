// Staged failures. STAGE in the environment adds those that would hide the others.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

static bool staged(std::string name) { return getenv("STAGE") && name == getenv("STAGE"); }

TEST(Dpas, Passes) { printf("no end of line"); }
TEST(Dpas, Width) {
  int lanes = 4;
  EXPECT_EQ(lanes, 8);
}
TEST(Dpas, Open) {
  puts("opening");
  FAIL() << "cannot open the cache";
}
TEST(Dpas, Twice) {
  EXPECT_TRUE(1 > 2);
  EXPECT_LT(3, 2) << "rows";
}
TEST(Dpas, Throws) {
  throw std::runtime_error(
      "level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)");
}
TEST(Dpas, Skips) { GTEST_SKIP() << "no card"; }
TEST(Dpas, DISABLED_Later) { FAIL(); }

TEST(Process, Ends) {
  fflush(stdout);
  if (staged("segv")) raise(SIGSEGV);
  if (staged("exit")) _Exit(0);
  if (staged("hang")) std::this_thread::sleep_for(std::chrono::seconds(60));
  if (staged("abort")) {
    fputs("units: Layout.cpp:7: int rank(): Assertion `rank > 0' failed.\n", stderr);
    abort();
  }
}
TEST(Process, Repeats) {
  static int runs = 0;
  EXPECT_NE(++runs, 2);
}

struct Card : testing::Test {
  static void SetUpTestSuite() { ASSERT_FALSE(staged("suite")) << "no card is free"; }
};
TEST_F(Card, Copies) {}

struct Tile : testing::TestWithParam<int> {};
TEST_P(Tile, Fits) { EXPECT_LE(GetParam(), 16); }
INSTANTIATE_TEST_SUITE_P(Sizes, Tile, testing::Values(16, 32, 64));

template <typename T> struct Cast : testing::Test {};
using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(Cast, Types);
TYPED_TEST(Cast, IsNarrow) { EXPECT_EQ(sizeof(TypeParam), 4u); }

struct Driver : testing::Environment {
  void SetUp() override { ASSERT_FALSE(staged("setup")) << "no driver"; }
  void TearDown() override { EXPECT_FALSE(staged("teardown")) << "a queue leaked"; }
};
static auto *driver = testing::AddGlobalTestEnvironment(new Driver);
