// Fits TileRates by coordinate descent, and says what each rate is worth on layers that the fit has not seen.
#include <deque>
#include <map>
#include <regex>

#include "src/core/Files.h"
#include "src/core/Require.h"
#include "src/kernels/conv/TiledLayout.h"
#include "utils/fit/Samples.h"

namespace arm_like::fit {
namespace {

/// One row of tile_rates.inc. That file has no column for a rate's kind, so its names follow these two rules.
struct Rate {
    /// Whether only layers of bytes pay it. It is fitted to their samples, and all the others to those of floats.
    bool is_for_int8() const { return name.starts_with("int8_"); }
    /// The value with which it adds nothing to a prediction. A rate in bytes a cycle is a divisor, any other a factor.
    double free_value() const { return name.ends_with("_bytes") ? 1e9 : 0; }

    std::string_view name;
    double TileRates::*member;
};

constexpr Rate all_rates[] = {
#define RATE(name, value) {#name, &TileRates::name},
#include "src/device/tile_rates.inc"
#undef RATE
};

/// Below this many microseconds, the host's pace hides the kernel's time.
constexpr double least_us = 5.5;

/// A layer's samples, with the configurations that their names stand for.
class Measured {
public:
    explicit Measured(const Samples &samples) : is_int8(samples.layer.is_int8()) {
        const Layer &layer = samples.layer;
        _facts = with_tensor_cores(profile_facts("h100"), layer.device_options().tensor_cores);
        if (layer.device_options().portable) {
            _facts = with_tensor_cores(_facts, TensorCores::NONE);
            _facts.ptx = 0, _facts.local_bytes = 48 << 10;
        }
        const ConvProblem problem = layer.problem();
        std::map<std::string, double> wanted(samples.times.begin(), samples.times.end());
        double best = INFINITY;
        const auto visit = [&](const ConvRequest &request, const TiledLayout &layout, const TileConfig &config) {
            if (_problems.empty() || _problems.back().merged != request.problem.merged)
                _problems.push_back(request.problem);
            Point point{_problems.back(), layout, config};
            point.us = predict(point, fitted_rates);
            best = std::min(best, point.us);
            if (const auto time = wanted.extract("direct " + layout.name(config))) {
                _scale += std::log(time.mapped() / point.us);
                point.us = time.mapped();
                _fastest = std::min(_fastest, std::max(point.us, least_us));
                _points.push_back(point);
            } else if (point.us < 1.5 * best) {
                _untimed.push_back(point);
            }
        };
        for_each_tiled_config({problem, _facts, Addressing::HALO}, visit);
        _scale = std::exp(_scale / size());
    }
    Measured(const Measured &) = delete;

    const bool is_int8;

    size_t size() const { return _points.size(); }

    /// The sum of the squared errors in log time. An error that all of a layer's candidates have in common changes no
    /// choice, so it counts only a fifth.
    double loss(const TileRates &rates) const {
        double sum = 0, squares = 0;
        for (const Point &point : _points) {
            const double error = std::log(std::max(predict(point, rates), least_us) / std::max(point.us, least_us));
            sum += error, squares += error * error;
        }
        return squares - 0.8 * sum * sum / std::max<size_t>(size(), 1);
    }

    /// The logarithm of how much slower the candidate that `rates` choose is than the fastest that was timed. If the
    /// choice was not timed, its time is estimated as its present prediction times the layer's mean ratio of time to
    /// prediction.
    double regret(const TileRates &rates) const {
        if (_points.empty()) return 0;
        std::pair<double, double> chosen{INFINITY, 0};  // Its prediction, and its time
        for (const Point &point : _points) chosen = std::min(chosen, {predict(point, rates), point.us});
        for (const Point &point : _untimed) chosen = std::min(chosen, {predict(point, rates), _scale * point.us});
        return std::log(std::max(chosen.second / _fastest, 1.0));
    }

private:
    struct Point {
        const ConvProblem &problem;
        TiledLayout layout;
        TileConfig config;
        double us;
    };

    double predict(const Point &point, const TileRates &rates) const {
        return predict_tiled({point.problem, _facts, Addressing::HALO}, point.layout, point.config, rates);
    }

    DeviceFacts _facts;
    std::deque<ConvProblem> _problems;
    std::deque<Point> _points;
    std::deque<Point> _untimed;  ///< Those that other rates might choose, with the present rates' predictions
    double _fastest = INFINITY;
    double _scale = 0;  ///< The mean ratio of a time to its prediction
};

using Layers = std::vector<const Measured *>;

double total(const Layers &layers, double (Measured::*measure)(const TileRates &) const, const TileRates &rates) {
    double sum = 0;
    for (const Measured *layer : layers) sum += (layer->*measure)(rates);
    return sum;
}

double regret_percent(const Layers &layers, const TileRates &rates) {
    return 100 * std::expm1(total(layers, &Measured::regret, rates) / layers.size());
}

/// Starts from the present rates, and keeps near those that the samples say little about.
TileRates fitted(const Layers &layers) {
    const auto cost = [&](const TileRates &rates) {
        double sum = total(layers, &Measured::loss, rates);
        for (const Rate &rate : all_rates)
            sum += 0.1 * std::pow(std::log(rates.*rate.member / fitted_rates.*rate.member), 2);
        return sum;
    };
    TileRates best;
    double least = cost(best);
    for (const double stride : {1.5, 1.3, 1.2, 1.2, 1.1, 1.1, 1.05, 1.05, 1.02, 1.02})
        for (const Rate &rate : all_rates)
            for (const double factor : {stride, 1 / stride}) {
                if (rate.is_for_int8() != layers.front()->is_int8) continue;
                TileRates other = best;
                other.*rate.member *= factor;
                if (const double value = cost(other); value < least) least = value, best = other;
            }
    return best;
}

void rewrite(const std::string &path, const TileRates &rates) {
    std::string text = read_file(path);
    for (const Rate &rate : all_rates)
        text = std::regex_replace(text, std::regex(fmt::format(R"(RATE\({}, [^)]*\) *)", rate.name)),
                                  fmt::format("{:34}", fmt::format("RATE({}, {:.4g})", rate.name, rates.*rate.member)));
    save_file(path, text);
}

}  // namespace

void fit_rates(const std::vector<Samples> &samples, const std::string &rates_path) {
    const std::deque<Measured> measured(samples.begin(), samples.end());
    Layers all;
    std::array<Layers, 2> halves;
    size_t points = 0;
    for (const Measured &layer : measured) {
        halves[all.size() % 2].push_back(&layer);
        all.push_back(&layer);
        points += layer.size();
    }
    require(all.size() >= 2, "there must be at least two layers");
    require(std::ranges::all_of(all, [&](const Measured *layer) { return layer->is_int8 == all.front()->is_int8; }),
            "the samples mix int8 layers with others, but each kind has its own rates: fit them apart");
    fmt::print("{} layers, {} times. The present rates choose {:.2f}% slower than the fastest timed\n", all.size(),
               points, regret_percent(all, fitted_rates));

    fmt::print("Leaving one out adds:\n");
    const double regret = regret_percent(all, fitted_rates);
    for (const Rate &rate : all_rates) {
        TileRates rates;
        rates.*rate.member = rate.free_value();
        fmt::print("  {:20} {:+.2f}%\n", rate.name, regret_percent(all, rates) - regret);
    }
    const double crossed =
        (regret_percent(halves[0], fitted(halves[1])) + regret_percent(halves[1], fitted(halves[0]))) / 2;
    fmt::print("Rates that are fitted to half the layers choose {:.2f}% slower on the others\n", crossed);
    if (!rates_path.empty()) rewrite(rates_path, fitted(all));
}

}  // namespace arm_like::fit
