#pragma once

#include "arm_like/graph/OnnxModel.h"
#include "utils/tool/Outputs.h"

namespace arm_like::tool {

/// An ONNX file, and what the command line says of its inputs.
class Model {
public:
    /// The file as a positional argument, --input and --shape. Returns the first.
    CLI::Option *add_flags(CLI::App &app);
    bool is_given() const { return !_path.empty(); }
    /// "network/" and the file's stem.
    std::string name() const;

    enum class MissingInputs { REFUSED, RANDOM };
    /// Builds the network on the current scheduler, and fills its inputs. Lists the files that it reads in `read`.
    /// The tensors named in `exposed` become outputs too.
    graph::Network load(const Settings &settings, MissingInputs missing, Paths *read = nullptr,
                        const std::vector<std::string> &exposed = {}) const;
    /// As OnnxModel has them.
    std::vector<std::string> output_names() const;
    std::vector<graph::OnnxTensor> tensors() const;
    /// Another file, with the same inputs.
    Model with_path(const std::string &path) const;

private:
    std::string _path;
    std::vector<std::string> _inputs, _shapes;
};

/// The values of a flag that takes NAME=VALUE, by name. With only one name to choose from, NAME= may be left out.
/// Names and paths may hold the sign too. `other_names` are known as well, but are never left out or listed.
std::map<std::string, std::string> by_name(const std::string &flag, const std::vector<std::string> &given,
                                           const std::vector<std::string> &names,
                                           std::vector<std::string> other_names = {});

bool is_tensor_proto(const std::filesystem::path &path);

}  // namespace arm_like::tool
