// Creates a new `TestEnvironment` for each integration test.
#include <optional>

#include "support/testing.h"

namespace {

class TestEnvironmentListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override { environment_.emplace(); }
  void OnTestEnd(const testing::TestInfo&) override { environment_.reset(); }

  std::optional<cordon::test::TestEnvironment> environment_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (!GTEST_FLAG_GET(list_tests)) cordon::test::enter_test_namespaces();
  testing::UnitTest::GetInstance()->listeners().Append(new TestEnvironmentListener);
  return RUN_ALL_TESTS();
}
