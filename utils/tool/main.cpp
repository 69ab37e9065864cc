#include <fmt/format.h>

#include "utils/tool/Commands.h"
#include "utils/tool/Outputs.h"

namespace {

/// A message may quote a damaged file at any length.
std::string one_line(std::string text) {
    constexpr size_t most = 16384;
    if (text.size() > most) text.replace(most / 2, text.size() - most, " ... ");
    return arm_like::tool::printable(text);
}

int run_tool(int argc, char **argv) {
    using namespace arm_like::tool;
    CLI::App app("Runs, checks and times neural networks and their layers on OpenCL devices.", "arm_like");
    app.fallthrough()->ignore_case()->require_subcommand(0, 1);
    app.set_version_flag("--version", "arm_like " ARM_LIKE_VERSION);
    Settings settings;
    settings.add_flags(app);
    app.footer("The options above may follow any command or problem.");
    for (const auto add : {add_devices_command, add_run_command, add_infer_command, add_info_command, add_check_command,
                           add_bench_command, add_tune_command, add_emit_command, add_report_command})
        add(app, settings);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success &request) {
        return app.exit(request);
    }
    if (app.get_subcommands().empty()) throw arm_like::Error("a command is needed; --help lists them");
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw arm_like::Error("cannot write to standard output");
    return 0;
}

}  // namespace

int main(int argc, char **argv) {
    try {
        return run_tool(argc, argv);
    } catch (const std::bad_alloc &) {
        std::fputs("arm_like: out of host memory\n", stderr);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "arm_like: %s\n", one_line(error.what()).c_str());
    }
    return 1;
}
