// Fuzz targets for shell lines, settings, and what a command sends to the proxy and the SSH filter.
#include <sys/socket.h>

#include <algorithm>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/paths.h"
#include "fuzz_target.h"
#include "permissions/dynamic_code.h"
#include "policy/fs/path_pattern.h"
#include "proxy/dns/dns_message.h"
#include "proxy/relay/name_filter.h"
#include "proxy/upstream/socks.h"
#include "settings/parse.h"
#include "shell/script.h"
#include "ssh/messages.h"
#include "tools/secrets/placeholders.h"
#include "tools/secrets/registry_hosts.h"

namespace cordon::test {
namespace {

void fuzz_shell(std::string_view bytes) {
  const Script script = split_script(bytes);
  require(!script.unsupported_reason.empty() || script.commands.size() <= Script::kMaxCommands);
  require(!bytes.contains(" sudo ") || DynamicCode(bytes, script).could_match("sudo *"));
  // A string that cordon shell-quotes for a remedy must parse back as a single word.
  if (bytes.contains('\0')) return;
  const Script quoted = split_script("echo " + quote_shell_word(bytes));
  require(!quoted.unsupported_reason.empty() ||
          (quoted.commands.size() == 1 && quoted.commands[0].words.at(1).equals_literal(bytes)));
}

void fuzz_glob(std::string_view bytes) {
  const size_t separator_index = std::min(bytes.find('\n'), bytes.size());
  if (bytes.contains('\0')) return;
  const std::string path = normalize_path("/p/" + std::string(bytes.substr(separator_index)));
  require(normalize_path(path) == path);
  ignore_parse_error([&] {
    const PathPattern pattern("/p", bytes.substr(0, separator_index));
    if (!pattern.matches_subtree(path)) return;
    require(pattern.matches_subtree(path + "/below"));
    // Otherwise renaming the parent directory would move the file out of the rule's scope undetected.
    require(pattern.matches_subtree(get_parent_directory(path)) ||
            pattern.can_match_below(get_parent_directory(path)));
  });
}

// The first line is the file's path, or the variable's name if it has no slash.
void fuzz_config_secrets(std::string_view bytes) {
  const std::string_view name = bytes.substr(0, bytes.find('\n'));
  const std::string_view text = bytes.substr(std::min(name.size() + 1, bytes.size()));
  const bool is_file = name.starts_with('/');
  const RegistryDocument document{
      is_file ? ConfigDocument::parse_file(name, text) : ConfigDocument::parse_variable(name, text),
      is_file ? get_file_tool(name) : find_variable_tool(name).value_or(RegistryTool::other),
      is_file ? name : ""};
  require(document.secrets.empty() ? document.mask_secrets() == text : document.mask_secrets().size() >= 16);
  const RegistryHostFinder finder({&document, 1});
  for (const auto* secrets : {&document.secrets, &document.references}) {
    for (const ConfigSecret& secret : *secrets) {
      require(decode_value(secret.text, secret.encoding).size() <= secret.text.size());
      for (const RegistryHost& host : finder.find_hosts(document, secret))
        require(Target::parse(host.target.to_string()) == host.target);
    }
  }
}

void fuzz_host(std::string_view bytes) {
  if (const auto target = Target::parse(bytes, 443)) {
    require(Target::parse(target->to_string()) == target);
    require(escape_unprintable(target->to_string()) == target->to_string() &&
            target->to_string().find_first_of(" /@\"") == std::string::npos);
  }
  AddressRange::parse(bytes);
}

proxy::Detached read_socks(Fd socket, bool& is_done) {
  proxy::Stream client(std::move(socket));
  try {
    const Target target = co_await proxy::read_socks_request(client);
    require(Target::parse(target.to_string()) == target);
  } catch (const Error&) {
    client.abort();
  }
  is_done = true;
}

void fuzz_socks(std::string_view bytes) {
  std::array<int, 2> socket_fds{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, socket_fds.data()),
                "create a socket pair");
  const Fd client_socket(socket_fds[0]);
  write_all(client_socket.get(), bytes);
  shutdown(client_socket.get(), SHUT_WR);
  bool is_done = false;
  read_socks(Fd(socket_fds[1]), is_done);
  proxy::run_event_loop();
  require(is_done);
}

void fuzz_dns(std::string_view bytes) {
  const auto query = proxy::DnsQuery::parse(bytes);
  if (query)
    require(query->format_reply(proxy::DnsResponseCode::ok, Address::loopback_v4())
                .starts_with(bytes.substr(0, 2)));
}

std::string strip_line_endings(std::string_view bytes) {
  std::string stripped(bytes);
  std::erase_if(stripped, [](char c) { return c == '\r' || c == '\n'; });
  return stripped;
}

// Returns the host names that the filter reports when fed `bytes` in chunks of `chunk_size`, or nullopt if it
// rejects the input.
std::optional<Strings> extract_host_names(std::string_view bytes, size_t chunk_size) try {
  Strings names;
  proxy::NameFilter filter([&](std::string_view name, std::string_view) { names.emplace_back(name); });
  std::string output;
  for (size_t offset = 0; offset < bytes.size(); offset += chunk_size) {
    std::string_view input = bytes.substr(offset, chunk_size);
    filter.feed_input(input, output);
  }
  // The filter may drop only empty lines between requests.
  require(output.size() <= bytes.size() && strip_line_endings(bytes).starts_with(strip_line_endings(output)));
  return names;
} catch (const Error&) {
  return std::nullopt;
}

// The reported host names must not depend on how the client splits its bytes into packets.
void fuzz_connection(std::string_view bytes) {
  const auto names_from_one_chunk = extract_host_names(bytes, bytes.size());
  const auto names_from_single_bytes = extract_host_names(bytes, 1);
  require(!names_from_one_chunk || !names_from_single_bytes ||
          names_from_one_chunk == names_from_single_bytes);
}

void fuzz_ssh_agent(std::string_view bytes) {
  ignore_parse_error([&] { ssh::parse_sign_request(bytes); });
  ignore_parse_error([&] { ssh::parse_session_binding(bytes); });
  ignore_parse_error([&] { ssh::parse_key_list(bytes); });
  if (const auto key = ssh::PublicKey::parse(bytes)) key->format_line();
}

void fuzz_settings(std::string_view bytes) {
  ignore_parse_error([&] {
    Strings warnings;
    SkippedGrants skipped;
    parse_settings(bytes, {Source::project, "file"}, warnings, &skipped);
  });
}

std::string encode_length_prefixed(const std::string& bytes, size_t width) {
  return to_big_endian(bytes.size(), width) + bytes;
}

std::string make_client_hello() {
  const std::string name = encode_length_prefixed("\0"s + encode_length_prefixed("svc.test", 2), 2);
  const std::string hello = "\3\3" + std::string(33, '\0') + encode_length_prefixed("\x13\1", 2) + "\1\0"s +
                            encode_length_prefixed("\0\0"s + encode_length_prefixed(name, 2), 2);
  return "\x16\3\1" + encode_length_prefixed("\1" + encode_length_prefixed(hello, 3), 2);
}

}  // namespace

std::vector<FuzzTarget> get_parser_targets() {
  return {
      {"shell",
       fuzz_shell,
       {R"sh(A=1 timeout 5 sh -c 'ls "$(id)" `x` $((1+2)) ${a:-b}' | tee >(cat) 2>&1 && { cd ~; } &)sh",
        "cat <<-E\n$(rm x)\nE\nfor a in 1; do case $a in b) ;; esac; done; if [[ a ]]; then f() ( $'\\n' ); "
        "fi"}},
      {"glob", fuzz_glob, {"**/{a,b}*/[!c-e]?.pem\nx/a1/f2.pem", "a/**/b\n/../a/./b"}},
      {"config_secrets",
       fuzz_config_secrets,
       {"/h/.npmrc\nregistry=http://u:p@a/\n//a/:_auth=YTpi\n_authToken=${A:-b}",
        "/h/.yarnrc.yml\na:\n  - token: >\n    b\n  c: {password: d}",
        "/h/.m2/settings.xml\n<server><id a='b'>a</id><password>&#65;</password></server><!-- <a> -->",
        "/h/init.gradle\nmaven(\"https://a\") { credentials { password = getenv('a') ?: \"b\" } }",
        "/h/pypoetry/auth.toml\n[http-basic.a]\npassword = \"\"\"b\"\"\"",
        "/h/.bashrc\nalias a='A_TOKEN='\\''b'\\'' -H \"Authorization: Basic a\"'\nset -x A_TOKEN b",
        "COMPOSER_AUTH\n{\"bearer\": {\"a.b\": \"-----BEGIN PRIVATE KEY-----\\na-----END \"}}"}},
      {"host", fuzz_host, {"Bücher.Example.:8080", "[::ffff:0x7f.1]:22", "0177.0.1", "fe80::/10"}},
      {"socks", fuzz_socks, {"\5\1\0\5\1\0\3\3a.b\0P"s, "\5\1\2\1\1u\1p\5\1\0\1\1\2\3\4\0P"s}},
      {"dns", fuzz_dns, {"ab\1\0\0\1\0\0\0\0\0\0\3svc\4test\0\0\1\0\1"s}},
      {"tls", fuzz_connection, {make_client_hello()}},
      {"http",
       fuzz_connection,
       {"POST http://a/ HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"
        "PUT / HTTP/1.1\r\nHost: b\r\nContent-Length: 1\r\nUpgrade: h2c\r\n\r\nx",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\4\1\4\0\0\0\1\x82\x41\1a"s}},
      {"ssh",
       fuzz_ssh_agent,
       {"\x0d" + encode_length_prefixed("key", 4) +
            encode_length_prefixed("SSHSIG" + encode_length_prefixed("git", 4) + std::string(12, '\0'), 4) +
            to_big_endian(0, 4),
        "\x1b" + encode_length_prefixed("session-bind@openssh.com", 4) + std::string(13, '\0'),
        "a AAAAAWE= comment"}},
      {"settings",
       fuzz_settings,
       {R"j({"sandbox": {"filesystem": {"denyRead": ["~/a"]}, "credentials": {"files": [{"path": "a", "mode": "deny"}]},
            "network": {"allowLocalPorts": [1]}, "ignoreViolations": {"*": ["a"]}}, /* */ "permissions": {"deny": ["Read(a)"]}})j"}},
  };
}

}  // namespace cordon::test
