// A session server survives malformed messages, and a client ignores the servers of another protocol version.
#include <sys/socket.h>

#include "base/format.h"
#include "base/pipe.h"
#include "ipc/message_file.h"
#include "protocol/settings_encoding.h"
#include "report/report.h"
#include "session/client.h"
#include "session/session_socket.h"
#include "settings/base_directories.h"
#include "settings/load.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// Each test runs beside a command of another client, which must be unaffected.
class SessionProtocol : public testing::Test {
 protected:
  void SetUp() override {
    other_command_.emplace(start_reader(other_input_));
    address_ = session::list_session_addresses().at(0);
  }

  void TearDown() override {
    ASSERT_TRUE(write_all(other_input_.writer.get(), "\n"));
    Report report;
    EXPECT_EQ(other_command_.value().wait_for_result(report).finish(report), 7);
    EXPECT_THAT(run_cordon({"session", "stop", "work"}), Succeeds());
  }

  // Starts a command that exits with 7 once it has read a line from `input`.
  SessionCommand start_reader(const Pipe& input) const {
    return session_.start_command(
        {.arguments = {"bash", "-c", "read && exit 7"},
         .environment = from_c_strings(environ),
         .streams = {input.reader.get(), output_.writer.get(), output_.writer.get()}});
  }

  // Returns the message of the server's `CommandRejected` reply.
  static std::string receive_rejection(const session::ClientChannel& channel) {
    return std::get<session::CommandRejected>(channel.receive().value()).message;
  }

  std::string send_payload_file(const Fd& file) const {
    const session::ClientChannel channel(session::connect_to_address(address_));
    const AttachedFd stream = attach_fd(output_.writer);
    EXPECT_TRUE(channel.send(session::RunCommand{.context_hash = session::compute_context_hash(kCordon),
                                                 .session_name = "work",
                                                 .streams = {stream, stream, stream},
                                                 .payload_file = attach_fd(file)}));
    return receive_rejection(channel);
  }

  const Settings settings_ = load_settings(find_base_directories(kProject), {});
  const Session session_{settings_, "work", kCordon};
  const Pipe output_;
  const Pipe other_input_;
  std::optional<SessionCommand> other_command_;
  std::string address_;
};

TEST_F(SessionProtocol, AMalformedRequestIsRejected) {
  // A `CommandControl` is not a valid `Request`.
  session::ClientCommandChannel channel(session::connect_to_address(address_));
  ASSERT_TRUE(channel.send(session::SignalCommand{SIGKILL}));
  EXPECT_THAT(receive_rejection(session::ClientChannel(channel.release())),
              HasSubstr("malformed IPC message"));
}

TEST_F(SessionProtocol, AMalformedPayloadIsRejected) {
  EXPECT_THAT(send_payload_file(create_memory_file("x")), HasSubstr("malformed IPC message"));
  EXPECT_THAT(send_payload_file(Pipe().reader), HasSubstr("not a regular file"));
  EXPECT_THAT(send_payload_file(encode_to_file(session::CommandPayload{encode_settings(settings_)})),
              HasSubstr("no arguments"));
  EXPECT_THAT(send_payload_file(encode_to_file(session::CommandPayload{"not settings", {"true"}})),
              Not(IsEmpty()));
}

TEST_F(SessionProtocol, AMalformedControlMessageEndsOnlyItsOwnCommand) {
  Pipe input;
  SessionCommand command = start_reader(input);
  input.reader.reset();
  // Index 0 is `AnswerPrompt`, but the message lacks that type's fields.
  ASSERT_TRUE(session::ServerChannel(Fd(dup(command.fd()))).send(session::CommandAccepted{}));
  Report report;
  EXPECT_THAT([&] { return command.wait_for_result(report); },
              testing::ThrowsMessage<Error>(HasSubstr("malformed IPC message")));
  EXPECT_TRUE(wait_until([] { return run_cordon({"session", "list"}).out.contains("1 running"); }));
}

TEST_F(SessionProtocol, AnInvalidSignalNumberIsIgnored) {
  for (const int signal_number : {-1, 0, 100'000}) other_command_.value().send_signal(signal_number);
  EXPECT_THAT(run_cordon({"session", "list"}), OutputContains("1 running"));
}

TEST(SessionProtocolVersions, AServerOfAnotherVersionIsNeitherJoinedNorListed) {
  // These listeners never reply, so a client that connected to one would hang. Version 1 had no version in
  // its addresses.
  const std::string address = session::get_session_address("work", kProject);
  const std::string suffix = address.substr(format_text("cordon/v{}/", session::kProtocolVersion).size());
  const Fd older_listener = session::listen_on_address("cordon/" + suffix);
  const Fd newer_listener =
      session::listen_on_address(format_text("cordon/v{}/{}", session::kProtocolVersion + 1, suffix));
  ASSERT_TRUE(older_listener && newer_listener);
  EXPECT_THAT(run_sandboxed("echo ran", {"--session", "work"}), Prints("ran\n"));
  EXPECT_EQ(session::list_session_addresses(), Strings{address});
  EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
}

}  // namespace
}  // namespace cordon::test
