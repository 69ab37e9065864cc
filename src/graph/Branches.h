#pragma once

#include "src/graph/Rewriter.h"

/// Convolutions of floats on parallel branches that become one. Fully connected layers count as convolutions.
///
///     conv(x, v) + conv(x, w)   is  conv(x, v + w)                 add_branch
///     conv(a, v) + conv(b, w)   is  conv([a b], [v w])             join_shortcut, which stacks the channels
///     conv(x, v), conv(x, w)    are the parts of conv(x, [v; w])   join_readers, which stacks the filters
///
/// Each saves a launch and adds no arithmetic, so none asks a cost model, and a range of sizes gets them too.
namespace arm_like::graph {

/// The node that computes a value, if only one operand reads it; else null.
using SoleProducer = std::function<const Node *(Value)>;

/// Makes a convolution yield its sum with `addend`, if that comes from the same input: as the input itself, or through
/// a convolution of which one window lies within the other, and then any scales and shifts of its channels. The blocks
/// of RepVGG and MobileOne are so. Returns whether it could.
bool add_branch(Program &program, Node &convolution, Value addend, const SoleProducer &sole_producer);

/// A pointwise convolution takes over the one that makes its residual, as at the start of a ResNet's stage. The layers
/// before them then write their results side by side, and the residual is never stored.
void join_shortcut(Rewriter &r, Node &node);

/// Convolutions that read one tensor in the same way, as those for an attention's queries, keys and values do, run as
/// one, if all that read their results can take a slice of its result.
void join_readers(Program &program);

}  // namespace arm_like::graph
