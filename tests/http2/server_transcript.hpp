#pragma once

// What a server has said, as its client reads it.

#include <gtest/gtest.h>
#include <nghttp2/nghttp2.h>

#include <map>
#include <memory>

#include "http2/server_frames.hpp"

namespace sluice::test::h2 {

struct seen_stream {
  /// Such as "100 200 body". "..." follows if it has not ended, and then the code of a reset.
  std::string summary() const {
    std::string text = statuses + (body.empty() ? "" : " " + body);
    if (!text.empty() && !has_ended) text += "...";
    return text + (text.empty() || reset.empty() ? "" : " ") + reset;
  }

  std::string statuses;
  field_list fields;  ///< Of the last head, without its date.
  field_list trailers;
  std::string body;
  std::string reset;
  std::size_t granted = 0;
  unsigned dates = 0;
  bool has_final_head = false;
  bool has_ended = false;
};

class transcript {
 public:
  transcript() {
    nghttp2_hd_inflater* made = nullptr;
    nghttp2_hd_inflate_new(&made);
    inflater_.reset(made, nghttp2_hd_inflate_del);
  }

  void add(std::string_view wire) {
    unread_ += wire;
    std::string_view rest = unread_;
    while (rest.size() >= 9 && rest.size() >= 9 + number(rest.substr(0, 3))) {
      const std::string_view payload = rest.substr(9, number(rest.substr(0, 3)));
      EXPECT_LE(payload.size(), largest_frame);
      add_frame(static_cast<kind>(rest[3]), number(rest.substr(4, 1)), number(rest.substr(5, 4)), payload);
      rest.remove_prefix(9 + payload.size());
    }
    unread_ = std::string(rest);
  }

  /// The connection's window is that of stream 0.
  std::map<unsigned, seen_stream> streams;
  std::vector<unsigned> data_frames;  ///< Their streams, in order.
  std::vector<std::string> goaways;   ///< Such as "3 NO_ERROR".
  std::vector<std::string> pings;
  std::vector<std::string> ping_answers;
  std::map<unsigned, unsigned> settings;
  unsigned settings_answers = 0;

 private:
  static unsigned number(std::string_view text) {
    unsigned value = 0;
    for (const char each : text) value = value << 8 | static_cast<unsigned char>(each);
    return value;
  }

  void add_frame(kind type, unsigned flags, unsigned id, std::string_view payload) {
    seen_stream& stream = streams[id];
    if (type == kind::data || type == kind::headers) {
      EXPECT_FALSE(stream.has_ended || !stream.reset.empty()) << "a frame follows the end of stream " << id;
      stream.has_ended = (flags & end_stream) != 0;
    }
    switch (type) {
      case kind::data:
        EXPECT_TRUE(stream.has_final_head);
        data_frames.push_back(id);
        return (void)stream.body.append(payload);
      case kind::headers:
      case kind::continuation:
        block_ += payload;
        return (flags & end_headers) != 0 ? add_fields(stream) : void();
      case kind::reset: return (void)stream.reset.append(nghttp2_http2_strerror(number(payload)));
      case kind::window_update: return (void)(stream.granted += number(payload));
      case kind::ping: return (void)(flags == ack ? ping_answers : pings).emplace_back(payload);
      case kind::goaway:
        return goaways.push_back(std::to_string(number(payload.substr(0, 4))) + " " +
                                 nghttp2_http2_strerror(number(payload.substr(4, 4))));
      case kind::settings:
        settings_answers += flags & ack;
        for (; !payload.empty(); payload.remove_prefix(6))
          settings[number(payload.substr(0, 2))] = number(payload.substr(2, 4));
        return;
      default: ADD_FAILURE() << "a frame of type " << static_cast<int>(type);
    }
  }

  void add_fields(seen_stream& stream) {
    field_list& into = stream.has_final_head ? stream.trailers : stream.fields;
    into.clear();
    for (auto& [name, value] : unpack(std::exchange(block_, {}))) {
      if (name == ":status") {
        stream.statuses += (stream.statuses.empty() ? "" : " ") + value;
        stream.has_final_head = !value.starts_with('1');
      } else if (name == "date") {
        ++stream.dates;
      } else {
        into.emplace_back(name, value);
      }
    }
  }

  field_list unpack(std::string_view block) {
    field_list all;
    for (int flags = 0; (flags & NGHTTP2_HD_INFLATE_FINAL) == 0;) {
      nghttp2_nv next{};
      const ssize_t used =
          nghttp2_hd_inflate_hd2(inflater_.get(), &next, &flags,
                                 reinterpret_cast<const std::uint8_t*>(block.data()), block.size(), 1);
      if (used < 0) throw std::runtime_error("a block of fields is corrupt");
      block.remove_prefix(static_cast<std::size_t>(used));
      if ((flags & NGHTTP2_HD_INFLATE_EMIT) != 0)
        all.emplace_back(std::string(next.name, next.name + next.namelen),
                         std::string(next.value, next.value + next.valuelen));
    }
    nghttp2_hd_inflate_end_headers(inflater_.get());
    return all;
  }

  std::shared_ptr<nghttp2_hd_inflater> inflater_;
  std::string unread_;
  std::string block_;
};

}  // namespace sluice::test::h2
