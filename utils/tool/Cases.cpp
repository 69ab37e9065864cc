#include "utils/tool/Cases.h"

#include <fmt/format.h>

#include <fstream>

#include "utils/tool/Flags.h"

namespace arm_like::tool {
namespace {

constexpr size_t max_line_bytes = 4096;

/// One line of a case file: a name, then what would follow `arm_like bench`.
Case parse_case(const std::string &line, const Settings &settings) {
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    Case parsed{.name = line.substr(0, gap), .settings = settings};
    CLI::App app;
    app.ignore_case()->set_help_flag();
    parsed.settings.add_flags(app);
    const ProblemMenu menu(app, ProblemMenu::Data::RANDOM);
    parsed.model.add_flags(app);
    app.parse(line.substr(gap));
    parsed.problem = menu.chosen();
    if (bool(parsed.problem) == parsed.model.is_given())
        throw Error("a line needs a name, then an operator with its flags, or a model");
    return parsed;
}

std::vector<Case> read_cases(const std::string &path, const Settings &settings) {
    std::ifstream file(path);
    if (!file) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    std::vector<Case> cases;
    std::array<char, max_line_bytes> buffer{};
    int number = 1;
    for (; file.getline(buffer.data(), buffer.size()); ++number) {
        std::string line(buffer.data());
        try {
            if (line.size() + 1 < size_t(file.gcount()) || line.starts_with("\xff\xfe"))
                throw Error("it is not UTF-8 text; save the file as UTF-8");
            if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
            for (const std::string &part : split_at(line, '\r'))
                if (const std::string text = CLI::detail::trim_copy(part.substr(0, part.find('#'))); !text.empty())
                    cases.push_back(parse_case(text, settings));
        } catch (const std::runtime_error &error) {
            throw Error(fmt::format("{} line {}: {}", path, number, error.what()));
        }
    }
    if (!file.eof()) throw Error(fmt::format("{} line {}: unreadable, or over {} bytes", path, number, max_line_bytes));
    return cases;
}

}  // namespace

CaseSource::CaseSource(CLI::App &command) : _command(command), _menu(command, ProblemMenu::Data::RANDOM) {
    _model.add_flags(command);
    CLI::Option *file = command.add_option("--cases", _file, "A file with a name and a problem on each line");
    command.add_option("--only", _only, "Keep the cases whose names start with one of these")
        ->delimiter(',')
        ->needs(file);
}

std::vector<Case> CaseSource::cases(const Settings &settings) const {
    const std::shared_ptr<const Problem> problem = _menu.chosen();
    if (bool(problem) + _model.is_given() + !_file.empty() != 1)
        throw Error("give either a problem, such as conv, a model, or --cases FILE");
    if (_model.is_given()) return {{_model.name(), nullptr, settings, _model}};
    if (problem) return {{_command.get_subcommands().front()->get_name(), problem, settings}};

    std::vector<Case> cases = read_cases(_file, settings);
    std::erase_if(cases, [&](const Case &c) {
        return !_only.empty() &&
               std::ranges::none_of(_only, [&](const auto &start) { return c.name.starts_with(start); });
    });
    if (cases.empty()) throw Error(fmt::format("{} has no {}cases", _file, _only.empty() ? "" : "matching "));
    return cases;
}

}  // namespace arm_like::tool
