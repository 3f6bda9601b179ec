#pragma once

#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <ctime>

#include "base/system_call.hpp"

namespace sluice::detail {

/// For sendfile, splice and write, which have no MSG_NOSIGNAL. The thread's mask is left as it was, because
/// the thread may be the user's, and its children would inherit it.
template <class Send>
system_result<std::size_t> send_without_sigpipe(std::size_t count, Send send) {
  sigset_t only_sigpipe;
  sigset_t earlier;
  sigemptyset(&only_sigpipe);
  sigaddset(&only_sigpipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &only_sigpipe, &earlier);
  const auto sent = send();
  // A call that has sent a part before it met EPIPE raises the signal too, and reports success.
  const timespec at_once{};
  if (sent ? static_cast<std::size_t>(*sent) != count : sent.error() == std::errc::broken_pipe)
    (void)system_call(sigtimedwait, &only_sigpipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  if (!sent) return std::unexpected(sent.error());
  return static_cast<std::size_t>(*sent);
}

}  // namespace sluice::detail
