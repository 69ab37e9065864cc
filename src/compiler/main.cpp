// A compiler process, which the library embeds and starts; see CompilerFarm.h. Its arguments are a device's index and
// name. On its standard input, a socket, it says that it is ready, and then answers each source with the binary, or
// with nothing if the build fails.
#include <poll.h>
#include <unistd.h>

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/core/Error.h"
#include "src/compiler/Messages.h"
#include "src/core/CL/DriverCompiler.h"

namespace {

/// Its context holds device memory, so it does not stay long after the work.
constexpr int idle_limit_ms = 2000;

void serve(const cl::Device &device) {
    using namespace arm_like;
    cl_int code = CL_SUCCESS;
    const cl::Context context(device, nullptr, nullptr, nullptr, &code);
    check_cl(code, "creating a context");
    send_message(STDIN_FILENO, "ready");
    for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, idle_limit_ms) > 0;) {
        const std::optional<std::string> source = receive_message(STDIN_FILENO);
        if (!source) return;
        std::string binary;
        Status::of([&] { binary = binary_of(compile_source(context, device, *source), device); });
        send_message(STDIN_FILENO, binary);
    }
    close(STDIN_FILENO);  // Releasing the context takes a while, in which nobody should count on this process.
}

}  // namespace

int main(int argc, char **argv) try {
    // The application's pipes and sockets must close when it closes them.
    for (int inherited = STDERR_FILENO + 1; inherited < FD_SETSIZE; ++inherited) close(inherited);
    if (argc != 3) return 1;
    const cl::Device device = arm_like::list_devices().at(std::stoul(argv[1]));
    if (device.getInfo<CL_DEVICE_NAME>() != argv[2]) return 1;
    serve(device);
    return 0;
} catch (const std::exception &) {
    return 1;
}
