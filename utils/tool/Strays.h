#pragma once

#include "utils/tool/Model.h"

namespace arm_like::tool {

/// `infer --compare`: runs a model as asked and in F32, and finds the first tensor at which the two part.
class Strays {
public:
    explicit Strays(CLI::App &command);

    bool is_wanted() const { return _is_wanted || !_reference.empty(); }
    /// Empty if the model is its own.
    const std::string &reference_path() const { return _reference; }
    void report(const Model &model, const Settings &settings) const;

private:
    bool _is_wanted = false;
    std::string _reference;
    double _tolerance = 0;
};

}  // namespace arm_like::tool
