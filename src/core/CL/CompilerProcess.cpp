#include "src/core/CL/CompilerProcess.h"

#ifdef ARM_LIKE_COMPILER_EXECUTABLE

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>

#include "arm_like/core/CL/CLDevice.h"
#include "src/compiler/Messages.h"
#include "src/core/Descriptor.h"

asm(".pushsection .rodata\n"
    "arm_like_compiler_begin: .incbin \"" ARM_LIKE_COMPILER_EXECUTABLE
    "\"\n"
    "arm_like_compiler_end: .popsection");
extern "C" [[gnu::visibility("hidden")]] const char arm_like_compiler_begin[], arm_like_compiler_end[];

namespace arm_like {
namespace {

/// Takes one of `limit` seats, so that many applications starting at once cannot fill the device with contexts.
/// A seat is a name in Linux's abstract socket space, which is free again when its holder ends. Nothing listens.
bool take_seat(const Descriptor &seat, size_t limit) {
    for (size_t number = 0; number < limit; ++number) {
        sockaddr_un name{AF_UNIX, {}};
        fmt::format_to(name.sun_path + 1, "arm_like compiler {} of user {}", number, getuid());
        if (bind(seat.get(), reinterpret_cast<const sockaddr *>(&name), sizeof name) == 0) return true;
    }
    return false;
}

/// Starts the embedded executable and returns its id, or -1. It keeps its seat as standard output.
pid_t spawn_compiler(std::vector<std::string> arguments, const Descriptor &input, const Descriptor &seat) {
    const Descriptor file(memfd_create("arm_like_compiler", MFD_CLOEXEC));
    const ssize_t size = arm_like_compiler_end - arm_like_compiler_begin;
    if (write(file.get(), arm_like_compiler_begin, size) != size) return -1;
    std::vector<char *> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string &argument) { return argument.data(); });

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, seat.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t id = -1;
    const int failure =
        posix_spawn(&id, fmt::format("/proc/self/fd/{}", file.get()).c_str(), &streams, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&streams);
    return failure ? -1 : id;
}

}  // namespace

std::unique_ptr<CompilerProcess> CompilerProcess::start(const cl::Device &device, size_t limit) {
    const Descriptor seat(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    std::array<int, 2> ends{};
    if (!take_seat(seat, limit) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return nullptr;
    Descriptor ours(ends[0]), theirs(ends[1]);

    const std::vector<cl::Device> devices = list_devices();
    const size_t index = std::ranges::find(devices, device) - devices.begin();
    const pid_t id =
        spawn_compiler({"arm_like_compiler", std::to_string(index), device.getInfo<CL_DEVICE_NAME>()}, theirs, seat);
    return id < 0 ? nullptr : std::make_unique<CompilerProcess>(std::move(ours), id);
}

CompilerProcess::~CompilerProcess() {
    shutdown(_socket.get(), SHUT_RDWR);
    waitpid(_id, nullptr, 0);
}

bool CompilerProcess::wait_until_ready() const { return receive_message(_socket.get()).has_value(); }

std::optional<std::string> CompilerProcess::compile(const std::string &source) const {
    return send_message(_socket.get(), source) ? receive_message(_socket.get()) : std::nullopt;
}

bool CompilerProcess::has_ended() const {
    pollfd end_of_file{_socket.get(), POLLIN, 0};
    return poll(&end_of_file, 1, 0) > 0;
}

}  // namespace arm_like

#else  // Elsewhere, no process ever starts.

namespace arm_like {

std::unique_ptr<CompilerProcess> CompilerProcess::start(const cl::Device &, size_t) { return nullptr; }
CompilerProcess::~CompilerProcess() = default;
bool CompilerProcess::wait_until_ready() const { return false; }
std::optional<std::string> CompilerProcess::compile(const std::string &) const { return {}; }
bool CompilerProcess::has_ended() const { return _id < 0; }

}  // namespace arm_like

#endif
