#pragma once

#include <string>
#include <utility>

#include <sluice/channel/pipeline.hpp>
#include <sluice/socks/messages.hpp>

namespace sluice::test {

/// Passes on each message of SOCKS as text, and each byte behind them by itself, so that reads do not show.
struct socks_printer : reader<socks::greeting, socks::method_choice, socks::login, socks::login_verdict,
                              socks::request, socks::reply, bytes> {
  static std::string number(auto value) { return std::to_string(std::to_underlying(value)); }

  void on_read(context& ctx, socks::greeting offer) override {
    std::string text = "greeting";
    for (const socks::method each : offer.methods) text += " " + number(each);
    ctx.pass(std::move(text));
  }
  void on_read(context& ctx, socks::method_choice choice) override {
    ctx.pass("method " + number(choice.method));
  }
  void on_read(context& ctx, socks::login given) override {
    ctx.pass("login " + given.user + " " + given.password);
  }
  void on_read(context& ctx, socks::login_verdict verdict) override {
    ctx.pass(std::string(verdict.is_accepted ? "accepted" : "denied"));
  }
  void on_read(context& ctx, socks::request asked) override {
    ctx.pass("request " + number(asked.command) + " " + asked.destination.to_string());
  }
  void on_read(context& ctx, socks::reply answer) override {
    ctx.pass("reply " + number(answer.code) + " " + answer.bound.to_string());
  }
  void on_read(context& ctx, bytes data) override {
    for (const char each : data.view()) ctx.pass(std::string(1, each));
  }
};

/// Also says yes to all, and chooses the first method.
struct socks_yes_man final : socks_printer {
  using socks_printer::on_read;

  void on_read(context& ctx, socks::greeting offer) override {
    socks_printer::on_read(ctx, offer);
    ctx.write(offer.methods.empty() ? socks::method_choice() : socks::method_choice{offer.methods.front()});
  }
  void on_read(context& ctx, socks::login given) override {
    socks_printer::on_read(ctx, given);
    ctx.write(socks::login_verdict{true});
  }
  void on_read(context& ctx, socks::request asked) override {
    socks_printer::on_read(ctx, asked);
    if (asked.command == socks::command::bind) ctx.write(socks::reply());
    ctx.write(socks::reply{.bound = asked.destination});
  }
};

}  // namespace sluice::test
