// An embedder's `Prompter` receives one prompt at a time, and a prompt can be cancelled.
#include <gtest/gtest.h>
#include <poll.h>

#include "base/error.h"
#include "prompt/approval_queue.h"

namespace cordon {
namespace {

void wait_for_readable(int fd) {
  pollfd poll_fd{fd, POLLIN, 0};
  ASSERT_EQ(poll(&poll_fd, 1, 30'000), 1);
}

class FakePrompter : public Prompter {
 public:
  bool is_available() const override { return true; }

  PromptAnswer request_approval(const AccessPrompt& prompt, int cancel_fd) override {
    const std::string& name =
        prompted_hosts.emplace_back(std::get<HostAccess>(prompt.subject).target.host.name);
    if (name == "broken.test") fail("the client disconnected");
    if (name == "slow.test") wait_for_readable(cancel_fd);
    return name == "no.test" ? PromptAnswer::no : PromptAnswer::this_run;
  }

  Strings prompted_hosts;
};

class ApprovalsTest : public testing::Test {
 protected:
  void request_approval(const std::string& name) { approvals_.enqueue_prompt(HostAccess{{{name}, 443}}); }

  PromptAnswer wait_for_answer() {
    wait_for_readable(approvals_.fd());
    return approvals_.take_outcome().value().answer;
  }

  FakePrompter prompter_;
  BaseDirectories directories_;
  ApprovalQueue approvals_{prompter_, directories_};
};

TEST_F(ApprovalsTest, AnswersArriveInOrderAndAnErrorGrantsNothing) {
  for (const char* name : {"yes.test", "broken.test", "no.test"}) request_approval(name);
  EXPECT_EQ(wait_for_answer(), PromptAnswer::this_run);
  EXPECT_EQ(wait_for_answer(), PromptAnswer::unavailable);
  EXPECT_EQ(wait_for_answer(), PromptAnswer::no);
  EXPECT_FALSE(approvals_.is_prompting());
}

TEST_F(ApprovalsTest, CancelDropsActiveAndQueuedPrompts) {
  request_approval("slow.test");
  request_approval("yes.test");
  EXPECT_EQ(approvals_.cancel_prompts().size(), 2);
  EXPECT_FALSE(approvals_.take_outcome());
  request_approval("no.test");
  EXPECT_EQ(wait_for_answer(), PromptAnswer::no);
  EXPECT_EQ(prompter_.prompted_hosts, (Strings{"slow.test", "no.test"}));
}

}  // namespace
}  // namespace cordon
