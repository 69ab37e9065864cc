#include "src/graph/SizeRanges.h"

#include <charconv>
#include <cmath>
#include <random>
#include <set>

#include "src/core/Require.h"

namespace arm_like::graph {
namespace {

/// Each anchor may add a program and a copy of its packed weights to every layer. They differ in work by this factor.
constexpr double anchor_ratio = 3;
constexpr int most_anchors = 6, random_covers = 96;

std::string describe_range(const SizeRange &range) {
    return fmt::format("{} to {}{}", range.least, range.most,
                       range.step > 1 ? fmt::format(" in steps of {}", range.step) : "");
}

/// The largest size of a range that is at most `limit`, or else its least.
int64_t size_up_to(const SizeRange &range, int64_t limit) {
    return range.least + (std::clamp(limit, range.least, range.most) - range.least) / range.step * range.step;
}

double octaves(const SizeRange &range) {
    return std::log2(std::max<double>(range.most, 1) / std::max<double>(range.least, 1));
}

/// The size that lies this share of the way down from the largest, on a logarithmic scale.
int64_t size_below(const SizeRange &range, double share) {
    return share == 1 ? range.least : size_up_to(range, std::llround(range.most * std::exp2(-share * octaves(range))));
}

double work_of(const NamedSizes &sizes) {
    double work = 1;
    for (const auto &[name, size] : sizes) work *= size;
    return work;
}

}  // namespace

SizeRange SizeRange::parse(const std::string &text) {
    std::vector<int64_t> numbers;
    for (const char *next = text.c_str(), *last = next + text.size(); next <= last; ++next) {
        const auto [end, error] = std::from_chars(next, last, numbers.emplace_back());
        require(error == std::errc() && (end == last || *end == ':') && numbers.size() <= 3,
                "the range \"{}\" must be LEAST:MOST or LEAST:MOST:STEP", text);
        next = end;
    }
    return {numbers[0], numbers[numbers.size() > 1], numbers.size() > 2 ? numbers[2] : 1};
}

void require_ranges_for(const InputPatterns &patterns, const SizeRanges &ranges) {
    std::set<std::string> names;
    for (const auto &[input, pattern] : patterns)
        for (const auto &axis : pattern.axes)
            if (const auto *name = std::get_if<std::string>(&axis)) names.insert(*name);
    for (const auto &[name, range] : ranges) {
        require(names.contains(name), "no input has a size named {}; the names are [{}]", name, fmt::join(names, ", "));
        require(0 <= range.least && range.least <= range.most && range.most <= INT32_MAX && range.step > 0,
                "the range of {} is {}:{}:{}, but must rise from zero or more to less than 2^31", name, range.least,
                range.most, range.step);
    }
    for (const std::string &name : names) require(ranges.contains(name), "the size {} needs a range too", name);
}

NamedSizes named_sizes(const InputPatterns &patterns, const Operands &inputs, const SizeRanges &ranges) {
    NamedSizes sizes;
    for (const auto &[input, pattern] : patterns) {
        const auto given = inputs.find(input);
        if (given == inputs.end()) continue;
        const Shape &shape = shape_of(given->second);
        require(shape.size() == pattern.axes.size(), "input {} is {}, but must have {} axes", input, shape,
                pattern.axes.size());
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            const auto *name = std::get_if<std::string>(&pattern.axes[axis]);
            if (!name) continue;
            const int64_t size = sizes[*name] = shape[axis];
            if (const auto range = ranges.find(*name); range != ranges.end() && size != size_up_to(range->second, size))
                throw Error(fmt::format("input {} is {}, but the range of {} is {}", input, shape, *name,
                                        describe_range(range->second)));
        }
    }
    return sizes;
}

Shape shape_from(const InputPattern &pattern, const NamedSizes &sizes) {
    Shape shape;
    for (const auto &axis : pattern.axes) {
        const auto *name = std::get_if<std::string>(&axis);
        require(!name || sizes.contains(*name), "no other input gives the size {}", name ? *name : "");
        shape.push_back(name ? sizes.at(*name) : std::get<int64_t>(axis));
    }
    return shape;
}

SizeSamples::SizeSamples(const SizeRanges &ranges) {
    const auto sample = [&](const auto &choose) {
        NamedSizes sizes;
        for (const auto &[name, range] : ranges) sizes[name] = choose(range);
        return sizes;
    };
    std::minstd_rand random;  // The same samples find the same programs on disk
    const auto anywhere = [&](const SizeRange &range) { return size_below(range, random() % 1024 / 1023.); };

    double all_octaves = 0;
    for (const auto &[name, range] : ranges) all_octaves += octaves(range);
    const int count = std::clamp(int(std::ceil(all_octaves / std::log2(anchor_ratio))), 1, most_anchors);
    for (int i = 0; i < count; ++i)
        anchors.push_back(sample([&](const SizeRange &range) { return size_below(range, double(i) / count); }));
    lessons = {anchors[0], sample([](const SizeRange &range) { return range.least; }), sample(anywhere),
               sample(anywhere)};

    // Other constants are needed mostly for sizes that are very small, odd, or multiples of a power of two.
    std::set<NamedSizes> distinct(lessons.begin(), lessons.end());
    for (int i = 0; i < random_covers; ++i)
        distinct.insert(sample([&](const SizeRange &range) {
            const int64_t size = anywhere(range), power = 1 << i / 2 % 6, steps = int64_t(random() % 4) * range.step;
            if (i % 2 == 0) return size_up_to(range, size / power * power);
            return i % 4 == 1 ? size : size_up_to(range, random() % 2 ? range.most - steps : range.least + steps);
        }));
    covers.assign(distinct.begin(), distinct.end());
    std::ranges::stable_sort(covers, std::greater{}, work_of);
}

}  // namespace arm_like::graph
