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
};

/// The problems of `check` and `bench`: one on the command line, or those of a case file.
class CaseSource {
public:
    explicit CaseSource(CLI::App &command);

    /// Flags on a line of the file override `settings`.
    std::vector<Case> cases(const Settings &settings) const;

private:
    CLI::App &_command;
    ProblemMenu _menu;
    Model _model;
    std::string _file;
    std::vector<std::string> _only;
};

}  // namespace arm_like::tool
