#pragma once

#include "utils/tool/Model.h"
#include "utils/tool/Problem.h"

namespace arm_like::tool {

/// A named problem, or else a model, with the settings that it runs under.
struct Case {
    std::string name;
    std::shared_ptr<const Problem> problem;
    Settings settings;
    Model model;
    std::string flags;  ///< As they stand after its name, if it came from a file
};

/// The cases in the text of a case file, which errors call `source`. Flags on a line override `settings`.
std::vector<Case> parse_cases(std::string text, const std::string &source, const Settings &settings);

/// --cases and --only.
class CaseFile {
public:
    void add_flags(CLI::App &command);
    bool is_given() const { return !_path.empty(); }
    const std::string &path() const { return _path; }
    /// `otherwise` is the text to take if no file is given.
    std::vector<Case> cases(const Settings &settings, const std::string &otherwise = {}) const;

private:
    std::string _path;
    std::vector<std::string> _only;
};

/// The problems of `check`, `bench` and `tune`: one on the command line, or those of a case file.
class CaseSource {
public:
    explicit CaseSource(CLI::App &command);

    /// Flags on a line of the file override `settings`.
    std::vector<Case> cases(const Settings &settings) const;

private:
    CLI::App &_command;
    ProblemMenu _menu;
    Model _model;
    CaseFile _file;
};

}  // namespace arm_like::tool
