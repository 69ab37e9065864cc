#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <optional>
#include <string>

/// What the library and a compiler process send each other over their socket pair: a length, then that many bytes.
/// Either end may go away at any time, which raises no signal.
namespace arm_like {

template <typename Call, typename Byte>
bool transfer_all(Call call, int socket, Byte *bytes, size_t size) {
    while (size > 0) {
        const ssize_t moved = call(socket, bytes, size, MSG_NOSIGNAL);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        bytes += moved;
        size -= moved;
    }
    return true;
}

inline bool send_message(int socket, const std::string &message) {
    const size_t size = message.size();
    return transfer_all(send, socket, reinterpret_cast<const char *>(&size), sizeof size) &&
           transfer_all(send, socket, message.data(), size);
}

inline std::optional<std::string> receive_message(int socket) {
    size_t size = 0;
    if (!transfer_all(recv, socket, reinterpret_cast<char *>(&size), sizeof size)) return {};
    std::string message(size, '\0');
    if (!transfer_all(recv, socket, message.data(), size)) return {};
    return message;
}

}  // namespace arm_like
