// `PromptService` answers each prompt exactly once, and approves nothing that the user has not approved.
#include "supervisor/prompt_service.h"

#include <gtest/gtest.h>

namespace cordon {
namespace {

class ApprovingPrompter : public Prompter {
 public:
  bool is_available() const override { return true; }
  PromptAnswer request_approval(const AccessPrompt& /*prompt*/, int /*cancel_fd*/) override {
    return PromptAnswer::this_run;
  }
};

class PromptServiceTest : public testing::Test {
 protected:
  // Requests an approval, and returns once the answer is ready for `poller_` to dispatch.
  void request_and_wait() {
    prompts_.request_approval(subject_);
    prompts_.watch(poller_);
    ASSERT_TRUE(poller_.wait(30'000));
  }

  const PromptSubject subject_ = HostAccess{{{"a.test"}, 443}};
  const Settings settings_{};
  std::vector<PromptAnswer> answers_;
  PromptService prompts_{settings_, std::make_shared<ApprovingPrompter>(),
                         [this](const PromptSubject&, PromptAnswer answer) { answers_.push_back(answer); }};
  Poller poller_;
};

TEST_F(PromptServiceTest, DeliversTheAnswer) {
  request_and_wait();
  poller_.dispatch();
  EXPECT_EQ(answers_, std::vector{PromptAnswer::this_run});
}

TEST_F(PromptServiceTest, APromptCancelledBeforeDispatchIsAnsweredOnce) {
  request_and_wait();
  prompts_.cancel_prompts();
  poller_.dispatch();
  EXPECT_EQ(answers_, std::vector{PromptAnswer::unavailable});
}

TEST_F(PromptServiceTest, NoPromptIsShownAfterClose) {
  ASSERT_TRUE(prompts_.can_prompt());
  prompts_.close();
  prompts_.request_approval(subject_);
  EXPECT_EQ(answers_, std::vector{PromptAnswer::unavailable});
  EXPECT_FALSE(prompts_.is_prompting());
}

}  // namespace
}  // namespace cordon
