#pragma once

#include "src/graph/Rewriter.h"

/// Rules that spare copies, and that move rearrangements (reshapes and transpositions) out of the way of fusion.
namespace arm_like::graph {

/// Rearrangements that add up to one transposition become that: a reshape may need a copy, and exporters wrap
/// transpositions in them.
void find_transpositions(Rewriter &r, Node &node);
/// The same, but they may become one reshape too, which hides the shapes on the way from other rules.
void shorten_rearrangements(Rewriter &r, Node &node);
/// No node needs a transposition that changes nothing, and some kernels broadcast their operands by themselves.
void drop_copies(Rewriter &r, Node &node);
/// A concatenation takes a whole tensor in place of its parts: one that they were sliced from, or an earlier
/// concatenation of them. A tensor can be written in place only once, so in a dense block, which joins (a, b), then
/// (a, b, c) and so on, the parts would otherwise be copied again for each.
void join_parts(Rewriter &r, Node &node);
/// A map of a rearranged result becomes the rearrangement of a map, which can join the kernel that made the result.
void hoist_maps(Rewriter &r, Node &node);
/// A map of two slices that are joined along the last axis reads them where they lie, and selects one. It does so in
/// the shape [..., 2, half]. A rotary position embedding, x * cos + [-x2 x1] * sin, is then a single map.
void select_halves(Rewriter &r, Node &node);

}  // namespace arm_like::graph
