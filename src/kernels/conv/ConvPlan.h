#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "src/device/MatrixAtom.h"
#include "src/kernels/Traits.h"
#include "src/kernels/conv/ConvProblem.h"

namespace arm_like {

/// Where a kernel finds its input; see addressing.h.
enum class Addressing { HALO, GATHER, TABLE, MATRIX };

/// Where it finds its weights; see launch.h.
enum class WeightSource { RAW, PACKED, IMAGE };

/// How many boxes of pixels it takes to cover a batch of images. Channels play no part.
int64_t boxes_over(const Axes &size, const Axes &box);

/// One configuration of one kernel, worked out to what building and launching it take.
struct ConvPlan {
    enum Role { PACKED_WEIGHTS, TABLE, MATRIX, PARTIALS, NUM_ROLES };

    ConvProblem problem;
    Addressing addressing;
    WeightSource weights;
    std::string file, function = "convolve";
    CLBuildOptions options;
    std::array<int, NUM_ROLES> roles{};  ///< Where a pack holds the workspace

    std::optional<Axes> box;         ///< A tile's outputs, if they are a box
    int64_t tile_pixels = 1;         ///< Else, the length of their run
    int64_t columns = 1;             ///< The jobs of one tile
    int64_t group_size = 0;          ///< Of a work-group; zero if a job is one work-item in a group of any size
    int64_t group_jobs = 1;          ///< The jobs of one work-group, if that has a size
    int64_t max_groups = INT64_MAX;  ///< Beyond this many, work-groups take several jobs each

    TensorInfo packed;                                      ///< The packed weights
    std::array<size_t, 2> image_size{};                     ///< The width and height of their image, if any
    int64_t packing_items = 0;                              ///< The work-items that write them
    int64_t splits = 1;                                     ///< The jobs that share one reduction
    int64_t launch_tiles = 0, job_sums = 0, job_crews = 0;  ///< For the splits' partial sums and counters
    bool reads_partials = false;                            ///< Whether the kernel takes the role PARTIALS
    bool tensor_maps = false;                               ///< Whether each work-group keeps a tensor map
    bool second_launch = false;                             ///< Whether finish_splits adds up the parts

    /// @name For quantised inputs; see quantized.h
    /// @{
    int input_zero;            ///< Their zero point, after whatever the kernel does to them as it loads them
    bool zero_padded = false;  ///< Whether it reads padding as 0 all the same
    /// The outputs at the start and at the end of each axis that have borders of their own.
    std::array<Xyz, 2> rims() const;
    int64_t borders() const;
    /// @}

    /// A plan with the constants that all kernels share.
    ConvPlan(const ConvProblem &conv, Addressing source, WeightSource weight_source, std::string program);

    /// The buffer in role PACKED_WEIGHTS, and where its later parts start; see launch.h.
    struct Kept {
        int64_t bias_at, maps_at, arrivals_at;
        TensorInfo info;
    };
    Kept kept() const;
    /// `options`, with those places.
    CLBuildOptions all_options() const;

    /// Whether a launch needs buffers besides the input, the weights and the output; see launch.h.
    bool has_more_parameters() const {
        return weights == WeightSource::RAW || problem.residual || addressing == Addressing::TABLE || reads_partials;
    }

    /// Whether pack_bias writes anything.
    bool keeps_bias() const { return problem.bias || problem.is_quantized(); }

    int role(Role which) const { return roles[which]; }
    /// Gives the workspace NUM_ROLES consecutive roles.
    void set_roles(int first) { std::iota(roles.begin(), roles.end(), first); }
    int64_t tiles() const { return std::max(launch_tiles, tile_of(last_pixel()) + 1); }
    /// The tile that holds an output pixel.
    int64_t tile_of(const Axes &pixel) const;

private:
    Axes last_pixel() const;
};

/// What the caller asks of a family of kernels.
struct ConvRequest {
    const ConvProblem &problem;
    const DeviceFacts &facts;
    Addressing addressing;  ///< HALO stands for HALO or GATHER: the input as it lies
    /// The kernel must do without workspace, and so read the user's weights.
    bool standalone = false;
    /// The output pixels of one launch.
    int64_t pixels = problem.pixels();

    /// The neighbouring channels of one input pixel that one access can read.
    int64_t src_run() const;
    /// What one launch must read and write.
    double bytes() const;
};

inline const MatrixAtom &atom_of(const ConvProblem &problem, const DeviceFacts &facts) {
    return best_atom(facts, problem.src.type, problem.fast_math);
}

/// Whether the problem's products may run on the device's matrix units.
inline bool on_tensor_cores(const ConvProblem &problem, const DeviceFacts &facts) {
    return !atom_of(problem, facts).is_fma();
}

/// A legal configuration and its predicted time. Its plan is worked out only if it is used.
struct ConvOption {
    std::string name;
    double predicted_us;
    std::function<ConvPlan(const ConvProblem &)> plan;
    Traits traits;
    bool is_last_resort = false;  ///< As in Candidate

    Traits traits_under(std::string_view method) const { return {traits.kernel, traits.choices, method}; }
};

/// @name The families of kernels. Each returns its best few options, or throws why it has none.
/// @{
std::vector<ConvOption> tiled_options(const ConvRequest &request);
std::vector<ConvOption> register_options(const ConvRequest &request);
std::vector<ConvOption> image_options(const ConvRequest &request);  ///< Register tiles with the weights in an image
std::vector<ConvOption> depthwise_options(const ConvRequest &request);
std::vector<ConvOption> strip_options(const ConvRequest &request);  ///< Depthwise, with weights in registers
/// @}

/// As ConvProblem::of, for a kernel that has no workspace.
ConvProblem standalone_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                               const TensorInfo *dst, const Conv3dInfo &info);
/// Its plan: the best tile in local memory, or registers where none is legal.
ConvPlan standalone_plan(const ConvProblem &problem, const DeviceFacts &facts, Addressing addressing);

}  // namespace arm_like
