// The attributes and element types of an ONNX that is newer than the one that Assay links.
#ifndef ASSAY_ONNX_NEWER_ONNX_H_
#define ASSAY_ONNX_NEWER_ONNX_H_

#include <string>

#include "assay/base/error.h"
#include "assay/ir/graph.h"

namespace assay {

// Names an attribute or an element type of the node that only a newer ONNX may have, or is empty.
// Verify() and inference pass over such a node, since a backend under test may know it.
std::string WhatIsTooNew(const Node& node);

// Throws Unsupported if a node has any. A backend that relies on the schemas must call this.
void RefuseWhatIsTooNew(const Graph& graph);

// Returns whether DTypeFromOnnx() threw this for an element type that is too new.
bool IsAboutNewerElementType(const Error& error);

}  // namespace assay

#endif  // ASSAY_ONNX_NEWER_ONNX_H_
