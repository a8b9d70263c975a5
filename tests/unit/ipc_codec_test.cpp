// The codec of all IPC messages, which must reject whatever a compromised peer can send instead of a valid
// message.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/poller.h"
#include "ipc/codec.h"
#include "ipc/typed_channel.h"

namespace cordon::codec_test {
namespace {

enum class Color : uint8_t { red, green };
constexpr Color get_last_enumerator(Color /*type*/) {
  return Color::green;
}

struct Ping {};
struct Record {
  bool flag = false;
  Color color = Color::red;
  int64_t number = 0;
  std::vector<std::pair<std::string, std::string>> pairs;
  std::optional<std::string> text;

  bool operator==(const Record&) const = default;
};
struct OpenFiles {
  AttachedFd first;
  std::optional<AttachedFd> second;
};
using Request = std::variant<Ping, Record, OpenFiles>;
using RequestChannel = TypedChannel<Request, Request>;

Record make_record() {
  return {true, Color::green, -5, {{"", std::string("a\0b", 3)}}, "text"};
}

void expect_rejected(std::string_view bytes, const char* violation, std::vector<Fd> fds = {}) {
  try {
    Codec<Request>::decode(bytes, std::move(fds));
    ADD_FAILURE() << "accepted a message in which " << violation;
  } catch (const Error& error) {
    EXPECT_EQ(error.error_number(), EPROTO);
    EXPECT_THAT(error.what(), testing::HasSubstr(violation));
  }
}

TEST(IpcCodec, AMessageArrivesUnchanged) {
  auto [sender, receiver] = RequestChannel::make_pair();
  ASSERT_TRUE(sender.send(make_record()));
  ASSERT_TRUE(sender.send(Ping{}));
  sender.close();
  EXPECT_EQ(std::get<Record>(receiver.receive().value()), make_record());
  EXPECT_TRUE(std::holds_alternative<Ping>(receiver.receive().value()));
  EXPECT_FALSE(receiver.receive());
}

TEST(IpcCodec, TheReceiverOwnsAnAttachedFd) {
  auto [sender, receiver] = RequestChannel::make_pair();
  const Fd directory(open("/", O_RDONLY | O_CLOEXEC));
  ASSERT_TRUE(sender.send(OpenFiles{attach_fd(directory)}));
  auto files = std::get<OpenFiles>(receiver.receive().value());
  EXPECT_FALSE(files.second);
  const Fd received = files.first.take();
  EXPECT_NE(received.get(), directory.get());
  struct stat status{};
  ASSERT_EQ(fstat(received.get(), &status), 0);
  EXPECT_TRUE(S_ISDIR(status.st_mode));
}

TEST(IpcCodec, EveryTruncationIsRejected) {
  const std::string bytes = Codec<Request>::encode(make_record()).bytes;
  EXPECT_NO_THROW(Codec<Request>::decode(bytes));
  for (size_t size = 0; size < bytes.size(); ++size) expect_rejected(bytes.substr(0, size), "truncated");
}

TEST(IpcCodec, AnInvalidValueIsRejected) {
  const std::string valid = Codec<Request>::encode(make_record()).bytes;
  const auto replace_byte = [&](size_t index, char value) {
    return std::string(valid).replace(index, 1, 1, value);
  };
  expect_rejected(replace_byte(0, 3), "the message type is unknown");
  expect_rejected(replace_byte(1, 2), "neither 0 nor 1");
  expect_rejected(replace_byte(2, 2), "out of range");
  expect_rejected(replace_byte(14, '\xff'), "truncated");  // The high byte of the vector's count.
  expect_rejected(valid + 'x', "follow the last field");
}

TEST(IpcCodec, AWrongFdCountIsRejected) {
  expect_rejected(Codec<Request>::encode(OpenFiles{attach_fd(0)}).bytes, "an fd is missing");
  std::vector<Fd> fds;
  fds.emplace_back(open("/", O_RDONLY | O_CLOEXEC));
  expect_rejected(Codec<Request>::encode(Ping{}).bytes, "follow the last field", std::move(fds));
}

TEST(Poller, OnlyTheHandlersOfReadyFdsRunAndOnlyOnce) {
  auto [sender, receiver] = RequestChannel::make_pair();
  ASSERT_TRUE(sender.send(Ping{}));
  std::string calls;
  Poller poller;
  poller.watch_readable(sender.fd(), [&] { calls += "idle "; });
  poller.watch_readable(receiver.fd(), [&] { calls += "readable "; });
  poller.watch(sender.fd(), POLLOUT,
               [&](short revents) { calls += revents == POLLOUT ? "writable" : "other"; });
  EXPECT_TRUE(poller.wait_and_dispatch());
  EXPECT_FALSE(poller.wait_and_dispatch(0));
  EXPECT_EQ(calls, "readable writable");
}

}  // namespace
}  // namespace cordon::codec_test
