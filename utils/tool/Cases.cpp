#include "utils/tool/Cases.h"

#include <fmt/format.h>

#include <fstream>

#include "utils/tool/Flags.h"

namespace arm_like::tool {
namespace {

constexpr size_t max_case_file_bytes = 1 << 20, max_line_bytes = 4096;

/// One line of a case file: a name, then what would follow `arm_like bench`.
Case parse_case(const std::string &line, const Settings &settings) {
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    Case parsed{.name = line.substr(0, gap), .settings = settings, .flags = CLI::detail::trim_copy(line.substr(gap))};
    CLI::App app;
    app.ignore_case()->set_help_flag();
    parsed.settings.add_flags(app);
    const ProblemMenu menu(app, ProblemMenu::Data::RANDOM);
    parsed.model.add_flags(app);
    app.parse(parsed.flags);
    parsed.problem = menu.chosen();
    if (bool(parsed.problem) == parsed.model.is_given())
        throw Error("a line needs a name, then an operator with its flags, or a model");
    return parsed;
}

std::string read_case_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    std::string text(max_case_file_bytes + 1, '\0');
    text.resize(file.read(text.data(), std::ssize(text)).gcount());
    if (file) throw Error(fmt::format("{} is over the limit of {} MiB", path, max_case_file_bytes >> 20));
    if (!file.eof()) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    return text;
}

}  // namespace

std::vector<Case> parse_cases(std::string text, const std::string &source, const Settings &settings) {
    if (text.find('\0') != std::string::npos) throw Error(source + " is not UTF-8 text; save it as UTF-8");
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    std::vector<Case> cases;
    int number = 0;
    for (const std::string &line : split_at(text, text.find('\n') == std::string::npos ? '\r' : '\n')) {
        ++number;
        try {
            if (line.size() > max_line_bytes) throw Error(fmt::format("it is over {} bytes long", max_line_bytes));
            for (const std::string &part : split_at(line, '\r'))
                if (const std::string words = CLI::detail::trim_copy(part.substr(0, part.find('#'))); !words.empty())
                    cases.push_back(parse_case(words, settings));
        } catch (const std::runtime_error &error) {
            throw Error(fmt::format("{} line {}: {}", source, number, error.what()));
        }
    }
    return cases;
}

void CaseFile::add_flags(CLI::App &command) {
    command.add_option("--cases", _path, "A file with a name and a problem on each line");
    command.add_option("--only", _only, "Keep the cases whose names start with one of these")->delimiter(',');
}

std::vector<Case> CaseFile::cases(const Settings &settings, const std::string &otherwise) const {
    const std::string source = _path.empty() ? "the built-in list" : _path;
    std::vector<Case> cases = parse_cases(_path.empty() ? otherwise : read_case_file(_path), source, settings);
    std::erase_if(cases, [&](const Case &c) {
        return !_only.empty() &&
               std::ranges::none_of(_only, [&](const auto &start) { return c.name.starts_with(start); });
    });
    if (cases.empty()) throw Error(fmt::format("{} has no {}cases", source, _only.empty() ? "" : "matching "));
    return cases;
}

CaseSource::CaseSource(CLI::App &command) : _command(command), _menu(command, ProblemMenu::Data::RANDOM) {
    _model.add_flags(command);
    _file.add_flags(command);
    command.get_option("--only")->needs("--cases");
}

std::vector<Case> CaseSource::cases(const Settings &settings) const {
    const std::shared_ptr<const Problem> problem = _menu.chosen();
    if (bool(problem) + _model.is_given() + _file.is_given() != 1)
        throw Error("give either a problem, such as conv, a model, or --cases FILE");
    if (_model.is_given()) return {{_model.name(), nullptr, settings, _model}};
    if (problem) return {{_command.get_subcommands().front()->get_name(), problem, settings}};
    return _file.cases(settings);
}

}  // namespace arm_like::tool
