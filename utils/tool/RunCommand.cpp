#include "utils/tool/Commands.h"
#include "utils/tool/Problem.h"

namespace arm_like::tool {

void add_run_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("run", "Run one operator on .npy files");
    command.callback([&settings, menu = ProblemMenu(command, ProblemMenu::Data::FILES)] {
        if (!menu.chosen()) throw Error("run needs an operator, such as conv");
        const CLScheduler::Scope scope(settings.scheduler());
        menu.chosen()->run_on_files(settings);
    });
}

}  // namespace arm_like::tool
