#pragma once

#include <functional>

#include "utils/tool/Cases.h"

namespace arm_like::tool {

/// Shows a line on the terminal, if there is one. The cursor stays at its start, for the next line to overwrite it.
void show_progress(const std::string &text);

/// What `check` and `bench` share: they visit each case, with one or several of its candidates.
class CaseLoop {
public:
    /// Is given a workload whose function has the candidate in use, and returns how accurate it was.
    using Visit = std::function<Accuracy(const Case &, Workload &)>;

    explicit CaseLoop(CLI::App &command);

    /// Goes on after a case fails, and then throws an Error that names the failures.
    /// Models are refused unless there is a `visit_model`.
    void run(const Settings &settings, const Visit &visit,
             const std::function<void(const Case &)> &visit_model = {}) const;

private:
    void run_case(const Case &c, const Visit &visit, std::vector<std::string> &failures) const;

    CaseSource _source;
    size_t _candidates = 1;
    std::string _matching;
};

}  // namespace arm_like::tool
