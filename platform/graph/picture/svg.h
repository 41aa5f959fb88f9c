// A graph as a picture.
#ifndef ASSAY_PICTURE_SVG_H_
#define ASSAY_PICTURE_SVG_H_

#include <string>

#include "assay/ir/graph.h"

namespace assay {

// A stand-alone SVG that follows the viewer's light or dark scheme. Edges show the types that the
// graph records, so infer them first. Whatever is beyond `most_boxes` is summed up in one box.
std::string GraphToSvg(const Graph& graph, int most_boxes = 1000);

}  // namespace assay

#endif  // ASSAY_PICTURE_SVG_H_
