// Arranges boxes in layers, from top to bottom, so that the links between them seldom cross.
#ifndef ASSAY_PICTURE_LAYOUT_H_
#define ASSAY_PICTURE_LAYOUT_H_

#include <vector>

namespace assay {

struct Point {
  int x = 0;
  int y = 0;

  bool operator==(const Point&) const = default;
};

struct Size {
  int width = 0;
  int height = 0;
};

// From the bottom of one box to the top of a later one. Ports are offsets from a box's centre.
struct Link {
  int from = 0;
  int to = 0;
  int from_port = 0;
  int to_port = 0;
};

struct Layout {
  Size size;
  // The middle of each box's top side.
  std::vector<Point> tops;
  // For each link, downwards. Between points whose x differs there is no box, unless the drawing
  // has so many long links that this one got no lane of its own.
  std::vector<std::vector<Point>> routes;
};

Layout LayOut(const std::vector<Size>& boxes, const std::vector<Link>& links);

}  // namespace assay

#endif  // ASSAY_PICTURE_LAYOUT_H_
