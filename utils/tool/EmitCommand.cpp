#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <regex>
#include <set>

#include "utils/tool/CaseLoop.h"
#include "utils/tool/Commands.h"

namespace arm_like::tool {
namespace {

/// Writes, for each case, NAME.plan and the programs that it names.
class Emit {
public:
    explicit Emit(CLI::App &command) : _loop(command) {
        command.add_option("--to", _folder, "The folder for the files, which is made if need be")
            ->type_name("FOLDER")
            ->required();
    }

    void run(Settings settings) {
        settings.observer = [this](const DryLaunch &launch) { note(launch); };
        std::filesystem::create_directories(_folder);
        _loop.run(
            settings,
            [&](const Case &c, Workload &workload) {
                if (start(c)) list_candidates(workload.function());
                list_launches(workload.function());
                save(_stem + ".plan", _plan);
                return Accuracy{};
            },
            [&](const Case &c) { emit_model(c); });
    }

private:
    void emit_model(const Case &c) {
        start(c);
        graph::Network network = c.model.load(c.settings, Model::MissingInputs::RANDOM);
        for (const graph::TensorDescriptor &output : network.outputs()) network.tensor(output.name());
        for (const auto &[name, function] : network.layers()) {
            _plan += fmt::format("layer {}\n", name);
            list_candidates(*function);
            list_launches(*function);
        }
        save(_stem + ".plan", _plan);
    }

    /// Returns whether the case is a new one.
    bool start(const Case &c) {
        if (std::exchange(_case, &c) == &c) return false;
        const std::string words = CLI::detail::to_lower(fmt::format("{}-{}", c.name, c.settings.precision_name()));
        std::string name = std::regex_replace(words, std::regex("[^a-z0-9_]+"), "-");
        if (name.starts_with('-')) name.erase(0, 1);
        _stem = name;
        for (int copy = 2; !_stems.insert(_stem).second; ++copy) _stem = fmt::format("{}-{}", name, copy);
        _plan.clear();
        _programs.clear();
        return true;
    }

    void list_candidates(const CLFunction &function) {
        const std::string description = function.describe();
        _plan += fmt::format("problem {}\n", description.substr(0, description.find('\n')));
        for (const CandidateInfo &candidate : function.candidates())
            _plan += fmt::format("  {:10.2f} us  {}\n", candidate.predicted_us, candidate.name);
    }

    void list_launches(CLFunction &function) {
        _plan += fmt::format("prepare {}\n", function.method());
        function.prepare();
        _plan += fmt::format("run {}\n", function.method());
        function.run();
    }

    void note(const DryLaunch &launch) {
        const std::string name = fmt::format("{}-{}-{}.cl", _stem, _programs.size(),
                                             std::filesystem::path(launch.program.file()).stem().string());
        const auto [program, is_new] = _programs.try_emplace(launch.program.source(), name);
        if (is_new) save(name, program->first);
        _plan += fmt::format("  {} {} global={} local={}\n", program->second, launch.function,
                             fmt::join(launch.global, "x"), fmt::join(launch.local, "x"));
    }

    void save(const std::string &name, const std::string &text) const {
        const std::filesystem::path path = std::filesystem::path(_folder) / name;
        if (!(std::ofstream(path) << text << std::flush)) throw Error("cannot write " + path.string());
    }

    CaseLoop _loop;
    std::string _folder;
    std::set<std::string> _stems;
    // Of the case in hand:
    const Case *_case = nullptr;
    std::string _stem, _plan;
    std::map<std::string, std::string> _programs;  ///< From sources to file names
};

}  // namespace

void add_emit_command(CLI::App &app, const Settings &settings) {
    CLI::App &command =
        *app.add_subcommand("emit", "Write the programs, candidates and launches of a problem or a model");
    command.callback([&settings, emit = std::make_shared<Emit>(command)] { emit->run(settings); });
}

}  // namespace arm_like::tool
