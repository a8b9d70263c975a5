// Differential assertions that run a script both sandboxed and natively, so that each includes its own
// control.
#pragma once

#include <algorithm>

#include "base/files.h"
#include "base/format.h"
#include "support/hosts.h"
#include "support/testing.h"

namespace cordon::test {

// A denyRead glob makes the broker handle read-only opens too.
inline const Strings kBrokerAllOpens = {"--deny-read", "**/*.secret"};

// Part of the line for a command that overwrites content that git does not have.
inline const std::string kUndoHint = "; to get that back, run `cordon undo ";

// Empties the project directory and runs the setup script `script` in it.
inline void reset_project(const std::string& script = "") {
  run_setup("chmod -R u+rwx .; find . -mindepth 1 -delete\n" + script);
}

// Removes the top-level project entries that are not in `original_entries`, which would interfere with the
// control run.
inline void remove_new_entries(const std::vector<DirectoryEntry>& original_entries) {
  for (const DirectoryEntry& entry : list_directory(kProject)) {
    if (!std::ranges::contains(original_entries, entry.name, &DirectoryEntry::name))
      remove_tree(to_absolute_path(entry.name));
  }
}

// Returns options that put $TMPDIR on the project's filesystem, for a native control run that renames from
// $TMPDIR into the project.
inline Options make_same_filesystem_tmpdir_options() {
  create_directories(to_absolute_path("~/tmp"), 0700);
  return {.env = {"TMPDIR=" + to_absolute_path("~/tmp")}};
}

// Asserts that `script` fails in the sandbox without changing anything under `watched_path`, and then
// succeeds natively.
inline testing::AssertionResult denies_write(const std::string& script, const std::string& watched_path,
                                             const Strings& flags = {}, const Options& options = {}) {
  const std::string before = snapshot_tree(watched_path);
  const auto original_entries = list_directory(kProject);
  const Result sandboxed_result = run_sandboxed(script, flags, options);
  const std::string after = snapshot_tree(watched_path);
  if (!testing::Value(sandboxed_result, Fails()) || after != before) {
    return testing::AssertionFailure() << "the sandbox did not deny the write: " << script << "\n"
                                       << sandboxed_result << "--- before\n"
                                       << before << "\n--- after\n"
                                       << after;
  }
  remove_new_entries(original_entries);
  const Result control = run_native(script, options);
  if (control.status != 0)
    return testing::AssertionFailure() << "the native control run failed: " << script << "\n" << control;
  return testing::AssertionSuccess();
}

// Asserts that `script` fails in the sandbox without printing the secret "s3cret", and prints the secret
// natively.
inline testing::AssertionResult denies_read(const std::string& script, const Strings& flags = {},
                                            const Options& options = {}) {
  const auto original_entries = list_directory(kProject);
  const Result sandboxed_result = run_sandboxed(script, flags, options);
  if (!testing::Value(sandboxed_result, AllOf(Fails(), Not(OutputContains("s3cret"))))) {
    return testing::AssertionFailure() << "the sandbox did not deny the read: " << script << "\n"
                                       << sandboxed_result;
  }
  remove_new_entries(original_entries);
  const Result control = run_native(script, options);
  if (!testing::Value(control, OutputContains("s3cret"))) {
    return testing::AssertionFailure()
           << "the native control run did not print the secret: " << script << "\n"
           << control;
  }
  return testing::AssertionSuccess();
}

// Asserts that, after `setup_script`, `script` succeeds under `set -e` with the same stdout sandboxed and
// natively, and that cordon reports nothing but how to undo it.
inline testing::AssertionResult matches_unsandboxed(const std::string& script,
                                                    const std::string& setup_script = "",
                                                    const Strings& flags = {}, const Options& options = {}) {
  reset_project(setup_script);
  const Result sandboxed_result = run_sandboxed("set -e\n" + script, flags, options);
  reset_project(setup_script);
  const Result native_result = run_native("set -e\n" + script, options);
  const std::string output = sandboxed_result.out + sandboxed_result.err;
  if (native_result.status == 0 && testing::Value(sandboxed_result, Prints(native_result.out)) &&
      count_occurrences(output, "cordon: ") == count_occurrences(output, kUndoHint)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << script << "\n=== sandboxed: " << sandboxed_result
                                     << "=== native: " << native_result;
}

// Returns the flags that pass `json` as the `sandbox` settings object.
inline Strings make_sandbox_flags(const std::string& json) {
  return {"--settings", R"({"sandbox": )" + json + "}"};
}

// Returns a shell command that makes syscall `number` through tests/probe/rawcall.cpp.
inline std::string format_rawcall(long number, const std::string& arguments = "") {
  return format_text("rawcall {} {}", number, arguments);
}

}  // namespace cordon::test
