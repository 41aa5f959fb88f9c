// Sugiyama's method: layers, then an order within each by barycentres, then Brandes and Köpf's
// alignment into straight columns.
#include "assay/picture/layout.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <map>
#include <numeric>
#include <utility>

namespace assay {
namespace {

constexpr int kGapAcross = 22;
constexpr int kLeastGapDown = 22;
constexpr int kMostGapDown = 90;
constexpr int kSweeps = 12;
// With the number of boxes, this bounds the work and the size of the result.
constexpr size_t kMostLanes = 20000;

enum Side { kAbove, kBelow };

struct Neighbour {
  int vertex;
  // Where the link meets that vertex, and where it meets this one.
  int far_port;
  int near_port;
};

// A box, or a lane: the place in a layer through which a link passes.
struct Vertex {
  Size size;
  int layer = 0;
  bool lane = false;
  int order = 0;
  std::array<std::vector<Neighbour>, 2> next;
};

using Layers = std::vector<std::vector<int>>;

class Arrangement {
 public:
  Arrangement(const std::vector<Size>& boxes, const std::vector<Link>& links) : links_(links) {
    for (const Size& size : boxes) vertices_.push_back({size});
    AssignLayers();
    AddLanes();
    Untangle();
  }

  Layout Finish(size_t boxes) const;

 private:
  void AssignLayers();
  void AddLanes();
  void Join(int from, int from_port, int to, int to_port);
  void Untangle();
  void Renumber(const std::vector<int>& layer);
  // A place along a layer, in which ports break ties.
  double Place(int vertex, int port) const { return vertices_[vertex].order + port * 1e-5; }
  int64_t Crossings() const;
  std::vector<int> Columns(Side towards, const Layers& layers) const;
  std::vector<int> Pack(const std::vector<int>& column, const Layers& layers) const;
  std::vector<int> Centres() const;

  const std::vector<Link>& links_;
  std::vector<Vertex> vertices_;
  Layers layers_;
  // Of each link.
  std::vector<std::vector<int>> lanes_;
};

void Arrangement::AssignLayers() {
  const int count = std::ssize(vertices_);
  std::vector<std::vector<int>> users(count);
  std::vector<size_t> sources(count);
  for (const Link& link : links_) {
    users[link.from].push_back(link.to);
    ++sources[link.to];
  }
  for (int v = 0; v < count; ++v) {
    for (const int user : users[v])
      vertices_[user].layer = std::max(vertices_[user].layer, vertices_[v].layer + 1);
  }
  // A box sinks towards its users, where that makes the links shorter in sum.
  for (int v = count - 1; v >= 0; --v) {
    if (users[v].size() <= sources[v]) continue;
    int nearest = INT_MAX;
    for (const int user : users[v]) nearest = std::min(nearest, vertices_[user].layer);
    vertices_[v].layer = nearest - 1;
  }
}

void Arrangement::Join(int from, int from_port, int to, int to_port) {
  vertices_[from].next[kBelow].push_back({to, to_port, from_port});
  vertices_[to].next[kAbove].push_back({from, from_port, to_port});
}

// Links from one port share their lanes, and so look like one line that branches.
void Arrangement::AddLanes() {
  const size_t boxes = vertices_.size();
  std::map<std::pair<int, int>, std::vector<int>> trunks;
  for (const Link& link : links_) {
    std::vector<int>& trunk = trunks[{link.from, link.from_port}];
    std::vector<int>& lanes = lanes_.emplace_back();
    const int first = vertices_[link.from].layer + 1;
    const size_t length = vertices_[link.to].layer - first;
    if (length > trunk.size() && vertices_.size() - boxes + length > kMostLanes) continue;
    int last = link.from;
    int port = link.from_port;
    for (size_t i = 0; i < length; ++i, port = 0) {
      if (i == trunk.size()) {
        trunk.push_back(std::ssize(vertices_));
        vertices_.push_back({.layer = first + static_cast<int>(i), .lane = true});
        Join(last, port, trunk[i], 0);
      }
      last = lanes.emplace_back(trunk[i]);
    }
    Join(last, port, link.to, link.to_port);
  }
  for (int v = 0; v < std::ssize(vertices_); ++v) {
    layers_.resize(std::max<size_t>(layers_.size(), vertices_[v].layer + 1));
    layers_[vertices_[v].layer].push_back(v);
  }
}

void Arrangement::Renumber(const std::vector<int>& layer) {
  for (int i = 0; i < std::ssize(layer); ++i) vertices_[layer[i]].order = i;
}

int64_t Arrangement::Crossings() const {
  int64_t crossings = 0;
  for (const std::vector<int>& layer : layers_) {
    std::vector<std::pair<double, double>> spans;
    for (const int v : layer) {
      for (const Neighbour& below : vertices_[v].next[kBelow])
        spans.emplace_back(Place(v, below.near_port), Place(below.vertex, below.far_port));
    }
    std::ranges::sort(spans);
    std::vector<double> ends;
    for (const auto& [start, end] : spans) {
      const auto later = std::ranges::upper_bound(ends, end);
      crossings += ends.end() - later;
      ends.insert(later, end);
    }
  }
  return crossings;
}

void Arrangement::Untangle() {
  for (const std::vector<int>& layer : layers_) Renumber(layer);
  Layers best = layers_;
  int64_t fewest = Crossings();
  for (int sweep = 0; sweep < kSweeps && fewest > 0; ++sweep) {
    const Side fixed = sweep % 2 == 0 ? kBelow : kAbove;
    for (size_t i = 0; i < layers_.size(); ++i) {
      std::vector<int>& layer = layers_[fixed == kAbove ? i : layers_.size() - 1 - i];
      // A vertex with no neighbour on that side keeps its place.
      std::vector<int> places;
      std::vector<std::pair<double, double>> wishes;
      for (const int v : layer) {
        const std::vector<Neighbour>& neighbours = vertices_[v].next[fixed];
        if (neighbours.empty()) continue;
        double sum = 0;
        for (const Neighbour& neighbour : neighbours)
          sum += Place(neighbour.vertex, neighbour.far_port);
        wishes.emplace_back(sum / neighbours.size(), places.emplace_back(vertices_[v].order));
      }
      std::ranges::sort(wishes);
      const std::vector<int> before = layer;
      for (size_t k = 0; k < places.size(); ++k)
        layer[places[k]] = before[static_cast<size_t>(wishes[k].second)];
      Renumber(layer);
    }
    if (const int64_t crossings = Crossings(); crossings < fewest) {
      fewest = crossings;
      best = layers_;
    }
  }
  layers_ = std::move(best);
  for (const std::vector<int>& layer : layers_) Renumber(layer);
}

// For each vertex, the first of those that it is in a straight line with. It lines up with a median
// neighbour, unless that would cross another such pair. Lanes choose first, to keep long links
// straight.
std::vector<int> Arrangement::Columns(Side towards, const Layers& layers) const {
  std::vector<int> column(vertices_.size());
  std::iota(column.begin(), column.end(), 0);
  std::vector<int> place(vertices_.size());
  const std::vector<int>* previous = nullptr;
  for (const std::vector<int>& layer : layers) {
    // From a place in this layer to one in the previous.
    std::map<int, int> pairs = {{-1, -1}, {INT_MAX, INT_MAX}};
    for (const bool lanes_only : {true, false}) {
      for (int i = 0; i < std::ssize(layer); ++i) {
        const Vertex& vertex = vertices_[layer[i]];
        place[layer[i]] = i;
        std::vector<int> choices;
        for (const Neighbour& neighbour : vertex.next[towards]) {
          if (!lanes_only || (vertex.lane && vertices_[neighbour.vertex].lane))
            choices.push_back(place[neighbour.vertex]);
        }
        if (choices.empty() || previous == nullptr) continue;
        std::ranges::sort(choices);
        for (const int choice : {choices[(choices.size() - 1) / 2], choices[choices.size() / 2]}) {
          const auto right = pairs.lower_bound(i);
          if (right->first == i || choice >= right->second || choice <= std::prev(right)->second)
            continue;
          pairs[i] = choice;
          column[layer[i]] = column[(*previous)[choice]];
        }
      }
    }
    previous = &layer;
  }
  return column;
}

// Each vertex's centre, with the columns pushed together.
std::vector<int> Arrangement::Pack(const std::vector<int>& column, const Layers& layers) const {
  // For each column, those to its right, with the distance that they must keep.
  std::vector<std::vector<std::pair<int, int>>> rights(column.size());
  std::vector<int> lefts(column.size());
  for (const std::vector<int>& layer : layers) {
    for (size_t i = 1; i < layer.size(); ++i) {
      const int widths = vertices_[layer[i - 1]].size.width + vertices_[layer[i]].size.width;
      rights[column[layer[i - 1]]].emplace_back(column[layer[i]], widths / 2 + kGapAcross);
      ++lefts[column[layer[i]]];
    }
  }
  std::vector<int> x(column.size());
  std::vector<int> sorted;
  for (int v = 0; v < std::ssize(column); ++v) {
    if (column[v] == v && lefts[v] == 0) sorted.push_back(v);
  }
  for (size_t i = 0; i < sorted.size(); ++i) {
    for (const auto& [right, distance] : rights[sorted[i]]) {
      x[right] = std::max(x[right], x[sorted[i]] + distance);
      if (--lefts[right] == 0) sorted.push_back(right);
    }
  }
  std::ranges::reverse(sorted);
  for (const int v : sorted) {
    if (!rights[v].empty()) x[v] = INT_MAX;
    for (const auto& [right, distance] : rights[v]) x[v] = std::min(x[v], x[right] - distance);
  }
  std::vector<int> centres;
  for (const int first : column) centres.push_back(x[first]);
  return centres;
}

// The mean of the four ways to pack, from each corner. Each keeps the gaps, and so the mean does.
std::vector<int> Arrangement::Centres() const {
  std::vector<int> centres(vertices_.size());
  Layers layers = layers_;
  for (const Side towards : {kAbove, kBelow}) {
    for (const int sign : {1, -1}) {
      const std::vector<int> x = Pack(Columns(towards, layers), layers);
      for (size_t v = 0; v < x.size(); ++v) centres[v] += sign * x[v];
      for (std::vector<int>& layer : layers) std::ranges::reverse(layer);
    }
    std::ranges::reverse(layers);
  }
  int left = INT_MAX;
  for (size_t v = 0; v < centres.size(); ++v)
    left = std::min(left, centres[v] - 2 * vertices_[v].size.width);
  for (int& centre : centres) centre = (centre - left + 2) / 4;
  return centres;
}

Layout Arrangement::Finish(size_t boxes) const {
  const std::vector<int> x = Centres();
  Layout layout;
  std::vector<int> tops;
  std::vector<int> bottoms;
  int y = 0;
  for (const std::vector<int>& layer : layers_) {
    int height = 0;
    int reach = 0;
    for (const int v : layer) {
      height = std::max(height, vertices_[v].size.height);
      layout.size.width = std::max(layout.size.width, x[v] + (vertices_[v].size.width + 1) / 2);
      for (const Neighbour& below : vertices_[v].next[kBelow])
        reach = std::max(reach, std::abs(x[below.vertex] - x[v]));
    }
    tops.push_back(y);
    layout.size.height = bottoms.emplace_back(y + height);
    // A link that goes far sideways needs room to bend.
    y += height + std::min(kLeastGapDown + reach / 7, kMostGapDown);
  }
  for (size_t v = 0; v < boxes; ++v) layout.tops.push_back({x[v], tops[vertices_[v].layer]});
  for (size_t i = 0; i < links_.size(); ++i) {
    const Link& link = links_[i];
    const Vertex& from = vertices_[link.from];
    const int start = x[link.from] + link.from_port;
    std::vector<Point> route = {{start, tops[from.layer] + from.size.height},
                                {start, bottoms[from.layer]}};
    for (const int lane : lanes_[i]) {
      const int layer = vertices_[lane].layer;
      if (x[lane] != route.back().x) route.insert(route.end(), 2, {x[lane], tops[layer]});
      route.back().y = bottoms[layer];
    }
    route.push_back({x[link.to] + link.to_port, layout.tops[link.to].y});
    layout.routes.push_back(std::move(route));
  }
  return layout;
}

}  // namespace

Layout LayOut(const std::vector<Size>& boxes, const std::vector<Link>& links) {
  return Arrangement(boxes, links).Finish(boxes.size());
}

}  // namespace assay
