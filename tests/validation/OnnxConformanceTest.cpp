// ONNX's own backend cases, from the folder that ARM_LIKE_ONNX_TESTS names. Each is a folder with model.onnx and
// test_data_set_0.
#include <fmt/format.h>

#include "arm_like/graph/OnnxModel.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {

#ifdef ARM_LIKE_ONNX
namespace {

/// The rule of ONNX's own runner. Some expected outputs were written down with four digits, and meet only this.
bool is_close_for_onnx(double actual, double expected) {
    return std::abs(actual - expected) <= 1e-7 + 1e-3 * std::abs(expected);
}

/// Floating-point inputs, weights among them, are inputs of the network too.
void check_onnx_case(const std::filesystem::path &folder) {
    const auto read = [&](const char *kind, size_t i) {
        return graph::read_onnx_tensor(folder / "test_data_set_0" / fmt::format("{}_{}.pb", kind, i));
    };
    const graph::OnnxModel model(folder / "model.onnx");
    graph::OnnxOptions options;
    std::map<std::string, graph::Array> inputs;
    for (size_t i = 0; const std::string &name : model.input_names()) {
        const graph::Array array = read("input", i++);
        options.shapes[name] = array.shape;
        if (array.type == DataType::S32 || array.type == DataType::S64) options.constants[name] = array;
        inputs[name] = array;
    }

    graph::Network network = model.graph(options).build();
    for (const graph::TensorDescriptor &input : network.inputs())
        write_array(network.tensor(input.name()), inputs.at(input.name()));
    network.run();
    for (size_t i = 0; const graph::TensorDescriptor &output : network.outputs()) {
        const graph::Array expected = read("output", i++);
        REQUIRE(output.dimensions() == expected.shape);
        const std::vector<float> actual = read_tensor(network.tensor(output.name()));
        const std::vector<double> wanted = expected.values<double>();
        const double error = relative_error(actual, [&](size_t index) { return wanted[index]; });
        CAPTURE(error);
        if (!is_data_type_float(expected.type))
            CHECK(error == 0);
        else
            CHECK((error <= tolerance_for(expected.type) || std::ranges::equal(actual, wanted, is_close_for_onnx)));
    }
}

}  // namespace
#endif

TEST_CASE("ONNX's backend cases give their expected outputs" * doctest::test_suite("OnnxConformance")) {
#ifdef ARM_LIKE_ONNX
    const char *root = std::getenv("ARM_LIKE_ONNX_TESTS");
    if (!root || !*root) return report_skipped("ARM_LIKE_ONNX_TESTS names no folder of cases");
    int cases = 0;
    for (const std::filesystem::path &folder : std::filesystem::directory_iterator(root)) {
        if (!exists(folder / "model.onnx")) continue;
        INFO(folder.filename());
        CHECK_NOTHROW(check_onnx_case(folder));
        ++cases;
    }
    MESSAGE(cases, " cases");
    CHECK(cases > 0);
#else
    report_skipped("the ONNX importer is not built");
#endif
}

}  // namespace arm_like::test
