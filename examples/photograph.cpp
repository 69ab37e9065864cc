// Names what photographs show, with a pretrained classifier. Each keeps its proportions, so each has a size of its own.
//
//     python3 examples/export_classifier.py classifier.onnx labels.txt
//     build/bin/photograph classifier.onnx labels.txt picture.jpg...
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include "arm_like/graph/FrameReader.h"
#include "arm_like/graph/OnnxModel.h"

using namespace arm_like;
using namespace arm_like::graph;

namespace {

constexpr SizeRange sides{224, 448};

/// The picture as the model's input: its shorter side is 224 pixels, and a very long one loses its ends.
DeviceArray read_picture(FrameReader &reader, const std::string &path) {
    int width = 0, height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void *)> bytes(stbi_load(path.c_str(), &width, &height, nullptr, 3),
                                                           stbi_image_free);
    if (!bytes) throw Error("cannot read " + path + " as a JPEG or PNG: " + stbi_failure_reason());
    const Frame frame{
        PixelFormat::RGB, width, height, {std::as_bytes(std::span(bytes.get(), size_t{3} * width * height))}};

    const int64_t shorter = std::min(width, height), longest = shorter * sides.most / sides.least;
    const int64_t kept_width = std::min<int64_t>(width, longest), kept_height = std::min<int64_t>(height, longest);
    const PixelBox crop{(width - kept_width) / 2, (height - kept_height) / 2, kept_width, kept_height};
    return reader.read(frame, {1, 3, kept_height * sides.least / shorter, kept_width * sides.least / shorter},
                       DataType::F32, crop);
}

std::vector<std::string> read_labels(const std::string &path) {
    std::ifstream file(path);
    if (!file) throw Error("cannot read " + path);
    std::vector<std::string> labels;
    for (std::string line; std::getline(file, line);) labels.push_back(line.substr(0, line.find('\r')));
    return labels;
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc < 4) throw Error("usage: photograph MODEL.onnx LABELS.txt PICTURE...");
    const std::vector<std::string> labels = read_labels(argv[2]);
    CLScheduler &scheduler = shared_scheduler();
    FrameReader reader(scheduler, {.mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.229F, 0.224F, 0.225F}});
    // All the compiling is done here.
    Runner runner = OnnxModel(argv[1]).runner(scheduler, {}, {.ranges = {{"height", sides}, {"width", sides}}});

    for (const std::string &path : std::vector<std::string>(argv + 3, argv + argc)) {
        const std::vector<float> scores =
            runner.run({{"image", read_picture(reader, path)}})[0].second.read().values<float>();
        const auto best = std::ranges::max_element(scores);
        if (size_t(best - scores.begin()) >= labels.size())
            throw Error("there are fewer labels than the model has classes");
        double total = 0;
        for (const float score : scores) total += std::exp(score - *best);
        std::cout << path << ": " << labels[best - scores.begin()] << " (" << std::lround(100 / total) << "%)\n";
    }
} catch (const std::exception &error) {
    std::cerr << "photograph: " << error.what() << '\n';
    return 1;
}
