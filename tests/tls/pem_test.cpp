// Certificates and keys as people have them, and what they are told of a wrong file.

#include <openssl/pem.h>

#include <openssl/ssl.h>

#include <map>

#include "meeting.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::contexts::pem_test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

std::string as_utf_16(const std::string& text, bool is_big_endian) {
  std::string wide = is_big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char each : text) wide += is_big_endian ? std::string{'\0', each} : std::string{each, '\0'};
  return wide;
}

/// The base64 of a single block, on one line.
std::string body_of(const std::string& block) {
  const std::size_t start = block.find('\n');
  return replaced(block.substr(start, block.find("-----END") - start), "\n", "");
}

std::string der_of(const std::string& block) {
  const std::string base64 = body_of(block);
  std::string der(base64.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(der.data()),
                  reinterpret_cast<const unsigned char*>(base64.data()), static_cast<int>(base64.size()));
  return der;
}

std::map<std::string, std::string> spellings_of(const std::string& pem) {
  return {
      {"CRLF", replaced(pem, "\n", "\r\n")},
      {"CR", replaced(pem, "\n", "\r")},
      {"byte-order marks", replaced(pem, "-----BEGIN", "\xEF\xBB\xBF-----BEGIN")},
      {"UTF-16LE", as_utf_16(replaced(pem, "\n", "\r\n"), false)},
      {"UTF-16BE", as_utf_16(pem, true)},
      {"text around",
       replaced(pem, "-----BEGIN", "Bag Attributes\n  name: x\n-------\n-----BEGIN") + "Regards"},
      {"indented", "    " + replaced(pem, "\n", "\n    ")},
      {"no-break spaces", replaced(pem, "\n", "\n\xC2\xA0\xC2\xA0")},
      {"trailing blanks", replaced(pem, "\n", " \t\n")},
      {"empty lines", replaced(pem, "\n", "\n\n")},
      {"glued", replaced(pem, "-----\n-----", "----------")},
      {"no last line feed", pem.substr(0, pem.size() - 1)},
      {"JSON", '"' + replaced(replaced(pem, "\n", "\\r\\n"), "/", "\\/") + '"'},
      {"a comment on the form", "# Paste all from -----BEGIN CERTIFICATE----- on.\n" + pem},
  };
}

class pem_files : public ::testing::Test {
 protected:
  static std::string shown_with(const tls::identity_source& source) {
    return meeting(trusting_client(), server_with(source)).shown();
  }

  static error failure_of(const tls::identity_source& source) {
    return thrown_by([&] { server_with(source); });
  }

  scratch_folder files;
  issued middle = make_intermediate(authority());
  issued leaf = make_leaf(middle, {.common_name = "leaf", .names = {"a.test"}, .key = key_kind::ec});
};

TEST_F(pem_files, are_read_however_they_were_saved) {
  for (const std::string& key : {leaf.key, in_traditional_form(leaf.key, "secret")}) {
    for (const auto& [spelling, text] : spellings_of(leaf.chain + key))
      EXPECT_EQ(shown_with({.certificate = files.write("all", text), .passphrase = "secret"}), "leaf")
          << spelling;
  }
}

TEST_F(pem_files, can_be_given_as_text_even_on_one_line) {
  for (const std::string_view line_break : {"\n", "\\n", " ", ""}) {
    EXPECT_EQ(shown_with({replaced(leaf.chain, "\n", line_break), replaced(leaf.key, "\n", line_break)}),
              "leaf");
  }
}

TEST_F(pem_files, may_have_a_name_that_looks_like_base64) {
  const std::string name(64, 'a');
  files.write(name, leaf.chain + leaf.key);
  const std::filesystem::path earlier = std::filesystem::current_path();
  std::filesystem::current_path(files.path());
  EXPECT_EQ(shown_with({name}), "leaf");
  std::filesystem::current_path(earlier);
}

TEST_F(pem_files, give_a_chain_in_issuing_order_from_any_order_and_with_repeats) {
  const issued lower = make_intermediate(middle, {.common_name = "lower"});
  const issued last = make_leaf(lower, {.common_name = "last", .names = {"a.test"}});
  const tls::client_context client({.trust = authority().certificate, .max_cached_sessions = 0});
  std::array parts{last.key, last.certificate, lower.certificate, middle.certificate};
  std::ranges::sort(parts);
  do {
    const std::string all = parts[0] + parts[1] + parts[2] + parts[3];
    const meeting met(client, server_with({all + last.chain}));
    ASSERT_TRUE(met.went_well());
    const auto* const sent = SSL_get_peer_cert_chain(met.client_end.pipeline().find<tls::codec>()->native());
    std::vector<std::string> names;
    for (int index = 0; index < sk_X509_num(sent); ++index)
      names.push_back(tls::certificate(*sk_X509_value(sent, index)).common_name());
    EXPECT_THAT(names, ElementsAre("last", "lower", "test intermediate"));
  } while (std::ranges::next_permutation(parts).found);
}

TEST_F(pem_files, hold_every_kind_of_key_with_or_without_a_passphrase) {
  for (const key_kind kind : {key_kind::rsa, key_kind::ec, key_kind::ed25519}) {
    const issued own = make_leaf(middle, {.common_name = "own", .names = {"a.test"}, .key = kind});
    std::vector keys{own.key, with_passphrase(own.key, "grüß dich")};
    if (kind != key_kind::ed25519)
      keys.insert(keys.end(), {in_traditional_form(own.key), in_traditional_form(own.key, "grüß dich")});
    for (const std::string& key : keys) EXPECT_EQ(shown_with({own.chain, key, "grüß dich"}), "own") << key;
  }
}

TEST_F(pem_files, may_have_parameters_before_the_key) {
  const std::string p_256 = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
  EXPECT_EQ(shown_with({leaf.chain, p_256 + in_traditional_form(leaf.key)}), "leaf");
}

TEST_F(pem_files, do_not_count_an_authority_that_is_commented_out) {
  const std::string other = make_authority({.common_name = "other"}).certificate;
  const std::string& ours = authority().certificate;
  for (const std::string& disabled : {"#" + ours, "  # " + replaced(ours, "\n", "\n  # ") + '\n'}) {
    const meeting met(tls::client_context({.trust = disabled + other}), server_with(source_of(leaf)));
    EXPECT_THAT(met.client.failure, is_error(tls::errc::untrusted, "test authority"));
  }
}

TEST_F(pem_files, that_are_wrong_give_their_name_and_the_cause) {
  const auto relabelled = [&](std::string_view label) {
    return replaced(leaf.certificate, "CERTIFICATE", label);
  };
  const std::map<std::string, std::string> causes{
      {"", "it is empty"},
      {"0 is where this text starts\n", "it is not PEM"},
      {der_of(leaf.certificate), "it is DER"},
      {der_of(in_traditional_form(leaf.key)), "it is DER"},
      {leaf.key, "it holds no certificate, only PRIVATE KEY"},
      {relabelled("CERTIFICATE REQUEST"), "it holds no certificate, only CERTIFICATE REQUEST"},
      {leaf.certificate + relabelled("PUBLIC KEY"), "it holds no private key, only CERTIFICATE, PUBLIC KEY"},
      {leaf.certificate + relabelled("OPENSSH PRIVATE KEY"), "it is a key for SSH"},
      {leaf.certificate + leaf.key.substr(0, 100), "block 2 has no END line"},
      {leaf.certificate.substr(0, 100) + leaf.key, "block 1 has no END line"},
      {leaf.certificate + std::string(middle.certificate).erase(100, 65), "certificate 2 is damaged"},
      {leaf.certificate + std::string(leaf.key).erase(100, 65), "the key is damaged"},
  };
  for (const auto& [content, cause] : causes) {
    const std::string path = files.write("wrong.pem", content);
    const error failure = failure_of({path});
    EXPECT_THAT(failure, is_error(tls::errc::bad_file, "': " + cause));
    EXPECT_THAT(failure.message(), HasSubstr("read '" + path));
  }
}

TEST_F(pem_files, that_cannot_be_read_give_the_reason_of_the_system) {
  EXPECT_THAT(failure_of({files / "none"}), is_error(std::errc::no_such_file_or_directory, files / "none"));
  EXPECT_THAT(failure_of({files.path()}), is_error(std::errc::is_a_directory, files.path()));
  EXPECT_THAT(failure_of({"/dev/zero"}), is_error(tls::errc::bad_file, "over 16 MiB"));
  EXPECT_THAT(failure_of({""}), is_error(tls::errc::bad_file, "no certificate was given"));
}

TEST_F(pem_files, with_the_key_of_another_certificate_are_both_named) {
  const std::string chain = files.write("chain.pem", leaf.chain);
  const std::string key = files.write("key.pem", for_a().key);
  EXPECT_THAT(failure_of({chain, key}),
              is_error(tls::errc::bad_file,
                       key + "': the key does not match the certificate of CN=leaf in '" + chain));
}

TEST_F(pem_files, tell_a_missing_passphrase_from_a_wrong_one) {
  for (const std::string& key :
       {with_passphrase(leaf.key, "right"), in_traditional_form(leaf.key, "right")}) {
    EXPECT_THAT(failure_of({leaf.chain, key}), is_error(tls::errc::bad_file, "no passphrase was given"));
    EXPECT_THAT(failure_of({leaf.chain, key, "left"}),
                is_error(tls::errc::bad_file, "the passphrase is wrong"));
  }
}

TEST_F(pem_files, tell_an_obsolete_cipher_from_a_wrong_passphrase) {
  const std::string key = replaced(in_traditional_form(leaf.key, "right"), "AES-128-CBC", "SEED-CBC");
  EXPECT_THAT(failure_of({leaf.chain, key, "right"}), is_error(tls::errc::bad_file, "obsolete cipher"));
}

TEST_F(pem_files, never_show_a_key_in_a_message) {
  for (const std::string& key : {leaf.key, for_a().key}) {
    const std::string base64 = body_of(key);
    for (const std::string& given : {base64, '"' + base64 + '"', der_of(key), key.substr(key.find('\n') + 1),
                                     replaced(key, "KEY-----\n", "KEY\n"), key.substr(0, 80)}) {
      for (const error& failure : {failure_of({leaf.chain, given}), failure_of({given})}) {
        EXPECT_THAT(failure, is_error(tls::errc::bad_file, "read the PEM text: "));
        EXPECT_THAT(failure.message(), Not(HasSubstr(base64.substr(32, 8))));
      }
    }
  }
}

TEST_F(pem_files, that_are_out_of_date_at_the_start_are_a_warning) {
  const tls::identity_source old =
      signed_for({.common_name = "old", .valid_until = std::chrono::minutes(-1)});
  const log_capture log;
  server_with({files.write("old.pem", old.certificate), old.key});
  EXPECT_THAT(log.lines(),
              ElementsAre(ContainsRegex("^warning .*old.pem': the certificate of CN=old expired on 2")));
}

TEST_F(pem_files, with_a_key_that_is_too_weak_fail_at_the_start) {
  const auto ask_for_192_bits = [](SSL_CTX* native) { SSL_CTX_set_security_level(native, 4); };
  EXPECT_THAT(
      thrown_by([&] { tls::server_context({.identities = {source_of(leaf)}, .setup = ask_for_192_bits}); }),
      is_error(tls::errc::bad_file, "OpenSSL refuses the certificate of CN=leaf (ee key too small)"));
}

}  // namespace
}  // namespace sluice::test::contexts::pem_test
