#include "agent/mcp/journal_tools.h"

#include "agent/mcp/output.h"
#include "agent/mcp/tool_catalog.h"
#include "base/error.h"
#include "base/installation.h"
#include "session/journal_client.h"

namespace cordon::mcp {
namespace {

void send_journal_reply(const Request& request, const JournalReply& reply, const Strings& messages = {}) {
  OutputBuffer output;
  output.append_bytes(reply.output);
  const bool is_error = reply.status == kUndoRefusedStatus || !messages.empty();
  send_result(request, build_tool_result(output.take_text(true), messages, is_error));
}

void call_undo(const Request& request, JournalOptions options,
               const std::function<Settings()>& load_current_settings, PendingPrompts& prompts) {
  const auto run_undo = [load_current_settings](const JournalOptions& current_options) {
    return call_journal_helper(get_cordon_path(), load_current_settings(), JournalAction::undo,
                               current_options);
  };
  const bool is_dry_run =
      std::exchange(options.consent, UndoConsent::plan_for_approval) == UndoConsent::dry_run;
  const JournalReply plan = run_undo(options);
  if (is_dry_run || plan.status != 0) return send_journal_reply(request, plan);
  if (!request.can_elicit) {
    return send_journal_reply(
        request, plan, {"not undone: this client cannot prompt the user; ask the user to run `cordon undo`"});
  }
  options.consent = UndoConsent::given;
  options.approved_plan = plan.output;
  prompts.send_prompt(
      request, {"cordon: the agent asks to revert changes.\n" + plan.output + "Proceed?", {"no", "yes"}},
      [=](const Request& current_request, const std::optional<std::string>& choice) {
        try {
          if (!choice) fail("not undone: the client did not answer the prompt");
          if (choice != "yes") fail("not undone: the user declined");
          send_journal_reply(current_request, run_undo(options));
        } catch (const Error& error) {
          send_result(current_request, build_tool_result("", {error.what()}, true));
        }
      });
}

}  // namespace

bool call_journal_tool(const Request& request, const std::string& tool, const Json& arguments,
                       const std::function<Settings()>& load_current_settings, PendingPrompts& prompts) {
  if (tool != kLogTool && tool != kDiffTool && tool != kUndoTool) return false;
  const JournalOptions options = parse_journal_arguments(tool, arguments);
  if (tool == kUndoTool) {
    call_undo(request, options, load_current_settings, prompts);
  } else {
    send_journal_reply(
        request, call_journal_helper(get_cordon_path(), load_current_settings(),
                                     tool == kLogTool ? JournalAction::log : JournalAction::diff, options));
  }
  return true;
}

}  // namespace cordon::mcp
