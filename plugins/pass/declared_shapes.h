// A model's declared shapes are often stale, for example after its batch size was opened. Only
// those of its inputs are checked when it runs, so a pass must not rely on any other.
#ifndef ASSAY_PASS_DECLARED_SHAPES_H_
#define ASSAY_PASS_DECLARED_SHAPES_H_

#include <functional>

#include "assay/host/host.h"
#include "assay/ir/graph.h"

namespace assay {

// Lets `rewrite` change the graph while only its inputs have shapes, so that whatever it infers
// follows from those. Then declares the other shapes again, except where they contradict what was
// inferred. Returns whether the graph has changed.
bool RewriteWithoutDeclaredShapes(Graph& graph, const std::function<void(Graph&)>& rewrite);

// As InferTypes(), but what is inferred wins over a declared shape, and never follows from one.
// The exception is a custom operator's outputs, for which there may be nothing else to go by.
bool InferOverDeclaredShapes(Graph& graph, Host& host);

// Marks the nodes whose size depends on rounding, if the model only fits the other size. See
// platform/graph/onnx/rounded_size.h.
bool FollowDeclaredRounding(Graph& graph, Host& host);

}  // namespace assay

#endif  // ASSAY_PASS_DECLARED_SHAPES_H_
