#include "proxy/tls/tls_cipher.h"

#include <array>

namespace cordon::tls {
namespace {

constexpr size_t kRecordSize = SSL3_RT_MAX_PLAIN_LENGTH;
constexpr size_t kRecordOverhead = 128;
constexpr size_t kMaxUnsentReplyBytes = 64 << 10;

}  // namespace

// A custom BIO, because OpenSSL's memory BIOs would add a copy of each byte and never shrink.
BIO_METHOD* TlsCipher::create_bio_method() {
  BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "cordon stream");
  check_openssl(method != nullptr, "set up TLS");
  BIO_meth_set_read_ex(method, [](BIO* bio, char* destination, size_t capacity, size_t* count) {
    std::string_view& incoming = static_cast<TlsCipher*>(BIO_get_data(bio))->incoming_;
    BIO_clear_retry_flags(bio);
    *count = incoming.copy(destination, capacity);
    incoming.remove_prefix(*count);
    if (*count == 0) BIO_set_retry_read(bio);
    return *count > 0 ? 1 : 0;
  });
  BIO_meth_set_write_ex(method, [](BIO* bio, const char* source, size_t size, size_t* count) {
    static_cast<TlsCipher*>(BIO_get_data(bio))->pending_output.append(source, *count = size);
    return 1;
  });
  BIO_meth_set_ctrl(method,
                    [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
  return method;
}

TlsCipher::TlsCipher(SSL_CTX* context) : ssl_(take_ownership(SSL_new(context), "set up TLS")) {
  static BIO_METHOD* const kBioMethod = create_bio_method();
  BIO* bio = take_ownership(BIO_new(kBioMethod), "set up TLS").release();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl(), bio, bio);
  SSL_is_server(ssl()) == 1 ? SSL_set_accept_state(ssl()) : SSL_set_connect_state(ssl());
}

// Most peers close without close_notify, after which OpenSSL would invalidate the session. TLS has not
// required that since 1.1.
TlsCipher::~TlsCipher() {
  SSL_set_shutdown(ssl(), SSL_SENT_SHUTDOWN);
}

bool TlsCipher::continue_handshake(std::string& received) {
  incoming_ = received;
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl());
  received = std::string(std::exchange(incoming_, {}));
  if (result == 1 || SSL_get_error(ssl(), result) == SSL_ERROR_WANT_READ) return result == 1;
  const long verify_result = SSL_get_verify_result(ssl());
  const std::string cause = take_openssl_error();
  throw Error(verify_result == X509_V_OK ? cause : X509_verify_cert_error_string(verify_result), EPROTO);
}

void TlsCipher::decrypt(std::string_view received, std::string& plaintext) {
  static std::array<char, kRecordSize> record;
  incoming_ = received;
  const size_t previous_size = pending_output.size();
  if (received.size() > kRecordSize) plaintext.reserve(plaintext.size() + received.size() + kRecordSize);
  ERR_clear_error();
  for (size_t count = 0; SSL_read_ex(ssl(), record.data(), record.size(), &count) == 1;)
    plaintext.append(record.data(), count);
  incoming_ = {};
  // OpenSSL replies to each renegotiation attempt, and the replies are sent only with the next write, so
  // limit their size.
  unsent_reply_bytes_ =
      (previous_size == 0 ? 0 : unsent_reply_bytes_) + pending_output.size() - previous_size;
  if (unsent_reply_bytes_ > kMaxUnsentReplyBytes) throw Error("TLS: too many handshake messages", ECONNRESET);
  const int error = SSL_get_error(ssl(), 0);
  has_peer_closed = error == SSL_ERROR_ZERO_RETURN;
  if (!has_peer_closed && error != SSL_ERROR_WANT_READ)
    throw Error("TLS: " + take_openssl_error(), ECONNRESET);
}

void TlsCipher::encrypt(std::string_view plaintext) {
  if (plaintext.empty()) return;
  pending_output.reserve(pending_output.size() + plaintext.size() +
                         (plaintext.size() / kRecordSize + 1) * kRecordOverhead);
  size_t count = 0;
  if (SSL_write_ex(ssl(), plaintext.data(), plaintext.size(), &count) != 1)
    throw Error("TLS: " + take_openssl_error(), EPIPE);
}

void TlsCipher::close() {
  if ((SSL_get_shutdown(ssl()) & SSL_SENT_SHUTDOWN) == 0) SSL_shutdown(ssl());
}

proxy::Task<> perform_handshake(proxy::Stream& stream, TlsCipher& cipher) {
  for (bool is_done = false; !is_done;) {
    std::exception_ptr failure;
    try {
      is_done = cipher.continue_handshake(stream.read_buffer);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    const std::string flight = std::exchange(cipher.pending_output, {});
    try {
      co_await stream.write(flight);
    } catch (const Error&) {
      // A peer that has closed may already have sent all its data; the next read detects whether it did.
    }
    if (failure) std::rethrow_exception(failure);
    if (is_done) break;
    const bool is_open = co_await stream.read_more();
    if (!is_open) throw Error("the connection was closed", ECONNRESET);
  }
}

void install_cipher(proxy::Stream& stream, std::unique_ptr<TlsCipher> cipher) {
  const std::string buffered_ciphertext = std::exchange(stream.read_buffer, {});
  stream.cipher = std::move(cipher);
  stream.cipher->decrypt(buffered_ciphertext, stream.read_buffer);
}

}  // namespace cordon::tls
