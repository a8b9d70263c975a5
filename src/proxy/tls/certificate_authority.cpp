#include "proxy/tls/certificate_authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "protocol/root_certificates.h"

namespace cordon::tls {
namespace {

constexpr size_t kMaxCachedCertificates = 1000;
constexpr size_t kMaxCommonNameLength = 64;
constexpr long kSecondsPerDay = 24L * 60 * 60;
constexpr long kValidityDays = 365;  // Clients reject server certificates valid for more than 398 days.
constexpr std::string_view kIssueAction = "create a certificate";

using Extensions = std::initializer_list<std::pair<int, std::string>>;

OpenSslPtr<EVP_PKEY> generate_key() {
  return take_ownership(EVP_EC_gen("P-256"), "generate a key");
}

uint64_t generate_random_number() {
  uint64_t number = 0;
  check_openssl(RAND_bytes(reinterpret_cast<unsigned char*>(&number), sizeof number) == 1,
                "get random bytes");
  return number;
}

// The certificate is self-signed if `issuer` is null. Python's strict verification mode requires the key
// identifier extensions.
OpenSslPtr<X509> make_certificate(const std::string& name, EVP_PKEY* key, X509* issuer, EVP_PKEY* issuer_key,
                                  Extensions extensions) {
  OpenSslPtr<X509> certificate = take_ownership(X509_new(), kIssueAction);
  X509* const raw = certificate.get();
  if (issuer == nullptr) issuer = raw;
  const auto add_name = [&](const char* field, const std::string& text) {
    return X509_NAME_add_entry_by_txt(X509_get_subject_name(raw), field, MBSTRING_ASC,
                                      to_unsigned_bytes(text), -1, -1, 0) == 1;
  };
  check_openssl(X509_set_version(raw, X509_VERSION_3) == 1 &&
                    ASN1_INTEGER_set_uint64(X509_get_serialNumber(raw), generate_random_number() | 1) == 1 &&
                    X509_gmtime_adj(X509_getm_notBefore(raw), -kSecondsPerDay) != nullptr &&
                    X509_gmtime_adj(X509_getm_notAfter(raw), kValidityDays * kSecondsPerDay) != nullptr &&
                    add_name("O", "cordon") && (name.size() > kMaxCommonNameLength || add_name("CN", name)) &&
                    X509_set_issuer_name(raw, X509_get_subject_name(issuer)) == 1 &&
                    X509_set_pubkey(raw, key) == 1,
                kIssueAction);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, raw, nullptr, nullptr, 0);
  const auto add_extension = [&](int nid, const std::string& text) {
    const OpenSslPtr<X509_EXTENSION> extension =
        take_ownership(X509V3_EXT_conf_nid(nullptr, &context, nid, text.c_str()), kIssueAction);
    check_openssl(X509_add_ext(raw, extension.get(), -1) == 1, kIssueAction);
  };
  for (const auto& [nid, text] : extensions) add_extension(nid, text);
  add_extension(NID_subject_key_identifier, "hash");
  if (issuer != raw) add_extension(NID_authority_key_identifier, "keyid,issuer");
  const bool has_builtin_digest =
      EVP_PKEY_is_a(issuer_key, "ED25519") == 1 || EVP_PKEY_is_a(issuer_key, "ED448") == 1;
  check_openssl(X509_sign(raw, issuer_key, has_builtin_digest ? nullptr : EVP_sha256()) > 0, kIssueAction);
  return certificate;
}

std::string read_required_file(std::string_view setting_name, const std::string& path) {
  std::optional<std::string> text = read_file(path);
  if (!text) fail("{}: {} does not exist", setting_name, path);
  return std::move(*text);
}

}  // namespace

CertificateAuthority::CertificateAuthority(const InterceptionRequest& config) : leaf_key_(generate_key()) {
  config.key_file.empty() ? generate_ca() : load_ca(config);
  if (!config.output_directory.empty()) save_ca(config.output_directory);
}

void CertificateAuthority::save_ca(const std::string& directory) const {
  const OpenSslPtr<BIO> buffer = take_ownership(BIO_new(BIO_s_mem()), "encode a key");
  check_openssl(
      PEM_write_bio_PrivateKey(buffer.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
      "encode a key");
  char* pem = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(buffer.get(), &pem));
  replace_file(join_path(directory, kSavedKeyName), {pem, size}, 0600);
  replace_file(join_path(directory, kSavedCertificateName), to_pem(certificates_), 0600);
}

void CertificateAuthority::generate_ca() {
  key_ = generate_key();
  chain_.push_back(make_certificate(format_text("cordon sandbox {:016x}", generate_random_number()),
                                    key_.get(), nullptr, key_.get(),
                                    {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                     {NID_key_usage, "critical,keyCertSign,cRLSign"}}));
  unsigned char* der = nullptr;
  const int size = i2d_X509(chain_[0].get(), &der);
  check_openssl(size > 0, kIssueAction);
  certificates_.emplace_back(der, der + size);
  OPENSSL_free(der);
}

void CertificateAuthority::load_ca(const InterceptionRequest& config) {
  const std::string& file = config.certificate_file;
  certificates_ = extract_pem_certificates(read_required_file("caCertPath", file));
  for (const std::string& der : certificates_)
    chain_.push_back(take_ownership(parse_certificate(der).release(), "read " + file));
  if (chain_.empty() || X509_check_ca(chain_[0].get()) == 0)
    fail("caCertPath: {} does not start with the PEM certificate of an authority", file);
  if (X509_cmp_current_time(X509_get0_notAfter(chain_[0].get())) <= 0)
    fail("caCertPath: {} has expired", file);

  const std::string pem = read_required_file("caKeyPath", config.key_file);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  key_.reset(PEM_read_bio_PrivateKey(make_memory_bio(pem).get(), nullptr, no_passphrase, nullptr));
  if (!key_) fail("caKeyPath: {} holds no PEM key without a passphrase", config.key_file);
  if (X509_check_private_key(chain_[0].get(), key_.get()) != 1)
    fail("caKeyPath: {} is not the key of {}", config.key_file, file);
}

// A canonical host name contains no character that is special in OpenSSL's extension syntax.
OpenSslPtr<X509> CertificateAuthority::issue_certificate(const Host& host) const {
  return make_certificate(
      host.name, leaf_key_.get(), chain_[0].get(), key_.get(),
      {{NID_subject_alt_name, host.address ? "IP:" + host.address->to_string() : "DNS:" + host.name},
       {NID_basic_constraints, "critical,CA:FALSE"},
       {NID_key_usage, "critical,digitalSignature"},
       {NID_ext_key_usage, "serverAuth"}});
}

void CertificateAuthority::use_host_certificate(SSL* connection, const Host& host) {
  if (certificate_cache_.size() > kMaxCachedCertificates) certificate_cache_.clear();
  OpenSslPtr<X509>& certificate = certificate_cache_[host.name];
  if (!certificate) certificate = issue_certificate(host);
  check_openssl(SSL_use_certificate(connection, certificate.get()) == 1 &&
                    SSL_use_PrivateKey(connection, leaf_key_.get()) == 1,
                "use a certificate");
  // Omit the last certificate, which clients already have as their root.
  for (size_t index = 0; index + 1 < chain_.size(); ++index)
    check_openssl(SSL_add1_chain_cert(connection, chain_[index].get()) == 1, "use a certificate");
}

}  // namespace cordon::tls
