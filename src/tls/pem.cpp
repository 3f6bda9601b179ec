#include "tls/pem.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <ranges>
#include <set>

namespace sluice::tls::detail {
namespace {

constexpr std::string_view begin_mark = "-----BEGIN ";
constexpr std::string_view dashes = "-----";
constexpr std::size_t largest_file = std::size_t{16} << 20;

/// A key that is taken for a path would end up in an error's message, also one that is DER or bare base64.
bool is_text(const std::string& source) {
  const auto is_control = [](unsigned char each) { return each < ' '; };
  if (source.contains(dashes) || std::ranges::any_of(source, is_control)) return true;
  constexpr std::size_t shortest_key = 43;
  constexpr std::string_view base64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/= \\\"'";
  return source.size() >= shortest_key && !source.starts_with('/') &&
         source.find_first_not_of(base64) == std::string::npos && access(source.c_str(), F_OK) != 0;
}

std::string contents_of(const std::string& path) {
  if (path.empty()) throw error(errc::bad_file, "read PEM", "the file's name is empty");
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 16384> piece{}; file && text.size() <= largest_file;) {
    text.append(piece.data(), static_cast<std::size_t>(file.read(piece.data(), piece.size()).gcount()));
  }
  if (text.size() > largest_file) throw error(errc::bad_file, "read '" + path + "'", "it is over 16 MiB");
  if (!file.eof()) throw error(std::error_code(errno, std::generic_category()), "read '" + path + "'");
  return text;
}

/// A sequence, and soon after it an integer or an object's identifier.
bool looks_like_der(std::string_view data) {
  return data.starts_with('\x30') && data.find_first_of("\x02\x06") < 16;
}

/// Whether the line of `text` that ends with it is a comment.
bool ends_in_comment(std::string_view text) {
  const std::string_view line = text.substr(text.find_last_of("\r\n") + 1);
  const std::size_t first = line.find_first_not_of(" \t\xEF\xBB\xBF\xFF\xFE");  // With byte-order marks.
  return first != std::string_view::npos && line[first] == '#';
}

/// A variable or a JSON string may spell its line breaks out, and a web page indents with no-break spaces.
std::string unescaped(std::string_view body) {
  std::string plain;
  bool is_escaped = false;
  for (const char each : body) {
    const bool is_break = each == '\r' || (is_escaped && (each == 'n' || each == 'r'));
    is_escaped = each == '\\';
    if (!is_escaped && each != '\xC2' && each != '\xA0') plain += is_break ? '\n' : each;
  }
  return plain;
}

/// OpenSSL wants bare lines, and an empty one only behind the headers of an old encrypted key.
std::string tidy_lines(const std::string& body) {
  std::string headers;
  std::string base64;
  for (const auto part : std::views::split(body, '\n')) {
    std::string line(part.begin(), part.end());
    if (line.contains(':')) {
      headers += line.substr(line.find_first_not_of(" \t")) + '\n';
    } else {
      std::erase_if(line, [](char each) { return each == ' ' || each == '\t'; });
      base64 += line;
    }
  }
  std::string lines = headers.empty() ? "" : headers + '\n';
  constexpr std::size_t line_length = 64;
  for (std::size_t at = 0; at < base64.size(); at += line_length)
    lines += base64.substr(at, line_length) + '\n';
  return lines;
}

}  // namespace

std::string pem_file::name_of(const std::string& source) {
  return is_text(source) ? "the PEM text" : "'" + source + "'";
}

pem_file::pem_file(const std::string& source)
    : pem_file(name_of(source), is_text(source) ? source : contents_of(source)) {}

pem_file::pem_file(std::string name, std::string text) : name_(std::move(name)) {
  const bool is_der = looks_like_der(text);
  std::erase(text, '\0');  // That is all that UTF-16 adds to the ASCII of a block.
  for (std::size_t at = 0, done = 0; (at = text.find(begin_mark, done)) != std::string::npos;) {
    if (ends_in_comment(std::string_view(text).substr(done, at - done))) {
      done = text.find_first_of("\r\n", at);
      continue;
    }
    const std::size_t label_start = at + begin_mark.size();
    const std::size_t label_end = text.find(dashes, label_start);
    const std::string label = text.substr(label_start, label_end - label_start);
    const std::string end_mark = "-----END " + label + "-----";
    const std::size_t body_start = label_end + dashes.size();
    const std::size_t end = label_end != std::string::npos ? text.find(dashes, body_start) : label_end;
    if (end == std::string::npos || text.compare(end, end_mark.size(), end_mark) != 0) {
      throw failure("block " + std::to_string(blocks_.size() + 1) +
                    " has no END line; the file may be cut short");
    }
    blocks_.push_back({.label = label,
                       .text = text.substr(at, body_start - at) + '\n' +
                               tidy_lines(unescaped(text.substr(body_start, end - body_start))) + end_mark +
                               '\n'});
    done = end + end_mark.size();
  }
  if (!blocks_.empty()) return;
  if (is_der) {
    throw failure(
        "it is DER or PKCS #12, not PEM; convert it with openssl x509, openssl pkey or openssl pkcs12");
  }
  throw failure(text.empty() ? "it is empty" : "it is not PEM: it has no -----BEGIN line");
}

error pem_file::lacks(std::string_view wanted) const {
  std::set<std::string_view> labels;
  for (const block& each : blocks_) labels.insert(each.label);
  std::string held;
  for (const std::string_view label : labels) held.append(held.empty() ? "" : ", ").append(label);
  return failure("it holds no " + std::string(wanted) + ", only " + held);
}

std::vector<owned<X509>> pem_file::certificates() const {
  std::vector<owned<X509>> all;
  for (const block& each : blocks_) {
    if (!each.label.ends_with("CERTIFICATE")) continue;
    const auto no_passphrase = [](char* /*out*/, int /*size*/, int /*writes*/, void* /*data*/) { return -1; };
    if (!all.emplace_back(
            PEM_read_bio_X509_AUX(reader_of(each.text).get(), nullptr, no_passphrase, nullptr))) {
      throw failure("certificate " + std::to_string(all.size()) + " is damaged (" + take_reason() + ")");
    }
    // OpenSSL would else decode the extensions at the first handshake, when the loops share the certificate.
    X509_get_extension_flags(all.back().get());
    ERR_clear_error();
  }
  if (all.empty()) throw lacks("certificate");
  return all;
}

owned<EVP_PKEY> pem_file::key(const std::string& passphrase) const {
  const auto found =
      std::ranges::find_if(blocks_, [](const block& each) { return each.label.ends_with("PRIVATE KEY"); });
  if (found == blocks_.end()) throw lacks("private key");
  if (found->label.starts_with("OPENSSH")) throw failure("it is a key for SSH, not for TLS");
  const bool is_encrypted = found->text.contains("ENCRYPTED");
  if (is_encrypted && passphrase.empty()) throw failure("the key is encrypted, and no passphrase was given");

  // Given as text, it also keeps OpenSSL from asking at the terminal.
  std::string given = passphrase;
  owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(reader_of(found->text).get(), nullptr, nullptr, given.data()));
  if (key) return key;
  const bool lacks_cipher = ERR_peek_error() == ERR_PACK(ERR_LIB_EVP, 0, ERR_R_UNSUPPORTED);
  const std::string reason = take_reason();
  if (!is_encrypted) throw failure("the key is damaged (" + reason + ")");
  throw failure(lacks_cipher ? "the key is encrypted with an obsolete cipher; convert it with openssl pkey "
                               "-provider legacy -provider default"
                             : "the passphrase is wrong");
}

}  // namespace sluice::tls::detail
