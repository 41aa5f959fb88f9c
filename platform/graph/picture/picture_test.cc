#include <gtest/gtest.h>

#include <algorithm>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/picture/layout.h"
#include "assay/picture/svg.h"

namespace assay {
namespace {

int Count(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Graph Chain(int length) {
  Graph graph{.inputs = {"v0"}, .outputs = {StrCat("v", length)}};
  for (int i = 0; i < length; ++i)
    graph.nodes.push_back({"Add", {StrCat("v", i), StrCat("v", i / 2)}, {StrCat("v", i + 1)}});
  return graph;
}

TEST(LayOut, KeepsBoxesApartAndLinksOutOfThem) {
  Rng rng(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Size> boxes(rng.Int(1, 25));
    std::vector<Link> links;
    for (int i = 0; i < std::ssize(boxes); ++i) {
      boxes[i] = {2 * static_cast<int>(rng.Int(10, 100)), static_cast<int>(rng.Int(10, 80))};
      for (int64_t k = i == 0 ? 0 : rng.Int(0, 3); k > 0; --k)
        links.push_back({static_cast<int>(rng.Int(0, i - 1)), i});
    }
    const Layout layout = LayOut(boxes, links);
    const auto touches = [&](size_t box, Point low, Point high) {
      const Point top = layout.tops[box];
      return low.x < top.x + boxes[box].width / 2 && high.x > top.x - boxes[box].width / 2 &&
             low.y < top.y + boxes[box].height && high.y > top.y;
    };
    for (size_t i = 0; i < boxes.size(); ++i) {
      const Point low{layout.tops[i].x - boxes[i].width / 2, layout.tops[i].y};
      const Point high{low.x + boxes[i].width, low.y + boxes[i].height};
      ASSERT_TRUE(low.x >= 0 && high.x <= layout.size.width && high.y <= layout.size.height);
      for (size_t j = 0; j < i; ++j) ASSERT_FALSE(touches(j, low, high)) << round;
      for (const std::vector<Point>& route : layout.routes) {
        for (size_t k = 1; k < route.size(); ++k) {
          const auto [left, right] = std::minmax(route[k - 1].x, route[k].x);
          ASSERT_LE(route[k - 1].y, route[k].y);
          ASSERT_FALSE(touches(i, {left, route[k - 1].y}, {right, route[k].y})) << round;
        }
      }
    }
    for (size_t i = 0; i < links.size(); ++i)
      ASSERT_EQ(layout.routes[i].back(), layout.tops[links[i].to]);
  }
}

TEST(LayOut, UncrossesLinksAndKeepsChainsStraight) {
  const Layout layout = LayOut({{40, 20}, {90, 20}, {60, 20}, {200, 20}}, {{0, 3}, {1, 2}});
  EXPECT_EQ(layout.tops[0].x, layout.tops[3].x);
  EXPECT_EQ(layout.tops[1].x, layout.tops[2].x);
}

TEST(GraphToSvg, ShowsTypesAndFoldsConstantsIntoTheirUsers) {
  Graph graph{.inputs = {"x"}, .outputs = {"y"}};
  graph.nodes = {{"Constant", {}, {"b"}, {{"value_float", 2.5F}}},
                 {"Gemm", {"x", "w", "b"}, {"y"}, {{"transB", int64_t{1}}}}};
  graph.constants["w"] = Tensor(DType::kFloat32, {4, 3});
  graph.types["x"] = Type::Of(DType::kFloat16, {2, 3});
  const std::string svg = GraphToSvg(graph);
  for (const char* text :
       {">Gemm<", ">float16[2,3]<", ">#1 float32[4,3]<", ">#2 2.5<", ">transB = 1<"})
    EXPECT_EQ(Count(svg, text), 1) << text;
  EXPECT_EQ(Count(svg, ">Constant<"), 0);
  EXPECT_EQ(Count(svg, R"(class="tip")"), 2);
}

TEST(GraphToSvg, DrawsSubgraphsToABoundedDepth) {
  Graph graph{.outputs = {"y"}, .nodes = {{"Neg", {"x"}, {"y"}}}};
  const auto wrap = [&] {
    graph = {.outputs = {"y"}, .nodes = {{"If", {"c"}, {"y"}, {{"then_branch", Subgraph(graph)}}}}};
  };
  wrap();
  EXPECT_EQ(Count(GraphToSvg(graph), ">Neg<"), 1);
  EXPECT_EQ(Count(GraphToSvg(graph), R"(class="edge outer")"), 1);
  for (int i = 0; i < 30; ++i) wrap();
  EXPECT_EQ(Count(GraphToSvg(graph), ">If<"), 5);
  EXPECT_EQ(Count(GraphToSvg(graph), ">then_branch = 1 operator<"), 1);
}

TEST(GraphToSvg, SumsUpWhatAHugeGraphHasNoRoomFor) {
  const std::string svg = GraphToSvg(Chain(50000));
  EXPECT_EQ(Count(svg, ">Add<"), 999);
  EXPECT_EQ(Count(svg, ">49002 more, not drawn<"), 1);
  EXPECT_LT(svg.size(), 2'000'000U);
}

TEST(GraphToSvg, KeepsNamesAsText) {
  const std::string name = "<script>&\"\x01\xff";
  const std::string svg = GraphToSvg(
      {.inputs = {name}, .outputs = {"y"}, .nodes = {{name, {name}, {"y"}, {{name, name}}, name}}});
  EXPECT_EQ(Count(svg, "<script"), 0);
  EXPECT_EQ(svg.find_first_of("\x01\xff"), std::string::npos);
  EXPECT_EQ(Count(svg, R"(>&lt;script&gt;&amp;&quot;\x01\xff<)"), 2);
}

TEST(GraphToSvg, DrawsAnEmptyGraph) { EXPECT_EQ(Count(GraphToSvg(Graph()), "</svg>"), 1); }

}  // namespace
}  // namespace assay
