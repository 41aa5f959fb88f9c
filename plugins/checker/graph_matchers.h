// Public: GoogleMock matchers for a graph's structure. They take a Graph, a builder, a definition,
// an expression or, through ToAssayGraph(), an IR of your own.
//
// A *peer* names a node, by its name, its first output's name or its operator; or an input or a
// constant by its name. These are peers too: "<input>", "<constant>", "<output>", "_" for anything,
// and "" for an input that is left out. "peer:1" also names the port at the peer's end.
//
// A misspelt name would match nothing, and so pass under Not(). So it is thrown if a peer looks
// like an operator, and is neither one nor a name in a graph that the test has matched, rewritten
// or compiled. Put a name in single quotes to say that it is meant as it is: "'conv'".
//
// All but InfersTypes() look into subgraphs too. Edges are followed within one graph, to its own
// inputs and outputs, and a value that a subgraph reads feeds the node that holds the subgraph.
#ifndef ASSAY_CHECKER_GRAPH_MATCHERS_H_
#define ASSAY_CHECKER_GRAPH_MATCHERS_H_

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "assay/checker/graph_view.h"
#include "assay/ir/annotations.h"
#include "assay/pass/pattern.h"

namespace assay {

using GraphMatcher = ::testing::Matcher<GraphView>;
using NodeMatcher = ::testing::Matcher<NodeView>;

// {{"Conv", 1}, {"Relu", 2}}, or a map.
struct OpCounts {
  // NOLINTBEGIN(google-explicit-constructor)
  OpCounts(std::initializer_list<std::pair<const char*, int>> counts);
  OpCounts(const std::map<std::string, int>& counts);
  // NOLINTEND(google-explicit-constructor)
  ~OpCounts();

  std::map<std::string, int> by_op;
};

// An operator goes by its bare name, or as "domain::Name". In an ONNX graph, a bare name that
// both the graph and ONNX lack is thrown, since any misspelling would have a count of 0.
GraphMatcher HasNodeCount(int count);
// These, and no other operator.
GraphMatcher HasOpCounts(const OpCounts& counts);
// Others may be there too. A count of 0 means none.
GraphMatcher HasOpCountsIncluding(const OpCounts& counts);
GraphMatcher HasOpCountsAtLeast(const OpCounts& counts);

// Each feeds the next, on some path. A peer's port is the input at which the path enters it. Put
// "->" between two for a control edge.
GraphMatcher HasChain(std::initializer_list<const char*> chain);

// Some node that the peer names matches.
GraphMatcher HasNode(const std::string& peer, const NodeMatcher& matcher);

// Its inputs, all of them and by port.
NodeMatcher ReadsFrom(std::initializer_list<const char*> peers);
// Different inputs for each, in any order, and perhaps others.
NodeMatcher ReadsFromAtLeast(std::initializer_list<const char*> peers);
// The readers of an output, in any order: all of them, or some.
NodeMatcher Feeds(std::initializer_list<const char*> peers, int output = 0);
NodeMatcher FeedsAtLeast(std::initializer_list<const char*> peers, int output = 0);
// Its control edges, all of them and in any order.
NodeMatcher RunsAfter(std::initializer_list<const char*> peers);
NodeMatcher RunsBefore(std::initializer_list<const char*> peers);
// One that is left out has its schema's default. It is thrown if the operator has no such
// attribute, or one of another type, unless the peer is "_".
NodeMatcher HasAttrs(const Attrs& attrs);
// Its input at this port is a constant, or comes from a Constant node, whose value matches.
NodeMatcher ReadsConstant(int input, const ::testing::Matcher<Value>& value);
NodeMatcher HasInputFormat(int input, Format format);
NodeMatcher HasOutputFormat(int output, Format format);

// It has such a constant of this name.
GraphMatcher HasConstant(const std::string& name, const ::testing::Matcher<Value>& value);

// The pattern matches at some node. The second also matches the node of a capture.
GraphMatcher HasMatch(const Pattern& pattern);
GraphMatcher HasMatch(const Pattern& pattern, const std::string& capture,
                      const NodeMatcher& matcher);

// The same nodes, wiring and input types, and the same constants where they are read, whatever the
// names and the nodes' order.
GraphMatcher IsSameGraphAs(const GraphView& expected);

// Runs inference. The expectations override the types that the graph declares, and then the two
// sets of named types must be equal. Inference is not shown the declaration of an expected name.
GraphMatcher InfersTypes(const std::map<std::string, Type>& expected);

}  // namespace assay

#endif  // ASSAY_CHECKER_GRAPH_MATCHERS_H_
