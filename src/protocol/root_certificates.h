// Where TLS clients find their root certificates.
#pragma once

#include <string_view>

namespace cordon {

// In order: Debian and Arch; Fedora; newer Fedora; SUSE; Alpine and macOS.
inline constexpr std::string_view kSystemBundles =
    "/etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt "
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem";

// Each variable replaces its tool's root certificates and overrides the tool's configuration files.
inline constexpr std::string_view kRootsVariables =
    "SSL_CERT_FILE NIX_SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE PIP_CERT "
    "npm_config_cafile "
    "CARGO_HTTP_CAINFO AWS_CA_BUNDLE CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH";
// These variables extend the built-in root certificates. Node parses the whole file at every startup.
inline constexpr std::string_view kAddedRootsVariables = "NODE_EXTRA_CA_CERTS DENO_CERT";

// The files that the proxy creates in `InterceptionRequest::output_directory`.
inline constexpr std::string_view kSavedCertificateName = "certificate.pem";
inline constexpr std::string_view kSavedKeyName = "key.pem";

}  // namespace cordon
