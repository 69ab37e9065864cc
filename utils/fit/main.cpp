#include <CLI/CLI.hpp>
#include <iostream>

#include "utils/fit/Samples.h"

int main(int argc, char **argv) try {
    using namespace arm_like::fit;
    CLI::App app("Measures the tile core, and fits the rates of its cost model");
    uint64_t seed = 1;
    double seconds = 240;
    bool bytes = false;
    std::string samples, rates;
    CLI::App *collecting = app.add_subcommand("collect", "Times random layers, and prints the samples");
    collecting->add_option("--seed", seed);
    collecting->add_option("--seconds", seconds);
    collecting->add_flag("--int8", bytes);
    collecting->callback([&] { collect(seed, seconds, bytes); });
    CLI::App *fitting = app.add_subcommand("fit", "Fits the rates to an H100's samples. It needs no device");
    fitting->add_option("samples", samples)->required();
    fitting->add_option("--rewrite", rates, "src/device/tile_rates.inc")->check(CLI::ExistingFile);
    fitting->callback([&] { fit_rates(read_samples(samples), rates); });
    app.require_subcommand(1);
    CLI11_PARSE(app, argc, argv);
} catch (const std::exception &error) {
    std::cerr << "arm_like_fit: " << error.what() << '\n';
    return 1;
}
