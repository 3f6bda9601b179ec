#pragma once

// Each of these does the same as the job of that name in peers/netty.

#include "features/pass.hpp"

namespace bench::jobs {

void delimiter(pass& run);
void fixed_length(pass& run);
void varint(pass& run);
void json(pass& run);

void decompress(pass& run);
void compress(pass& run);
void http_compression(pass& run);
void websocket_deflate(pass& run);

void multipart(pass& run);
void form(pass& run);
void cookies(pass& run);
void events(pass& run);

void proxy_protocol(pass& run);
void socks(pass& run);
void redis(pass& run);
void mqtt(pass& run);

void handlers(pass& run);
void buffers(pass& run);

}  // namespace bench::jobs
