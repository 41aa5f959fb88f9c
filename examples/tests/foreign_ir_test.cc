// Assay's matchers on a pass over another project's IR.
#include <algorithm>
#include <list>

#include "assay/assay.h"

namespace tiny {

struct Instruction {
  std::string opcode;
  std::vector<const Instruction*> operands;
};

// The last instruction is the result.
struct Function {
  std::list<Instruction> body;

  const Instruction* Add(const std::string& opcode,
                         const std::vector<const Instruction*>& operands = {}) {
    return &body.emplace_back(Instruction{opcode, operands});
  }
};

// add(mul(a, b), c) becomes fma(a, b, c), if nothing else reads the product.
void FuseMultiplyAdd(Function& function) {
  for (Instruction& add : function.body) {
    if (add.opcode != "add" || add.operands[0]->opcode != "mul") continue;
    const Instruction* mul = add.operands[0];
    int readers = 0;
    for (const Instruction& other : function.body)
      readers += static_cast<int>(std::ranges::count(other.operands, mul));
    if (readers > 1) continue;
    add = {"fma", {mul->operands[0], mul->operands[1], add.operands[1]}};
    function.body.remove_if([&](const Instruction& other) { return &other == mul; });
  }
}

assay::Graph ToAssayGraph(const Function& function) {
  assay::Graph graph;
  std::map<const Instruction*, std::string> names;
  for (const Instruction& instruction : function.body) {
    const std::string name = "%" + std::to_string(names.size());
    names[&instruction] = name;
    graph.outputs = {name};
    if (instruction.opcode == "param") {
      graph.inputs.push_back(name);
      continue;
    }
    assay::Node& node =
        graph.nodes.emplace_back(assay::Node{.op = instruction.opcode, .outputs = {name}});
    for (const Instruction* operand : instruction.operands)
      node.inputs.push_back(names.at(operand));
  }
  return graph;
}

void PrintTo(const Function& function, std::ostream* stream) { *stream << ToAssayGraph(function); }

TEST(FuseMultiplyAdd, LeavesOneInstruction) {
  Function f;
  const Instruction* x = f.Add("param");
  f.Add("add", {f.Add("mul", {x, x}), f.Add("param")});
  FuseMultiplyAdd(f);
  EXPECT_THAT(f, assay::HasOpCounts({{"fma", 1}}));
  EXPECT_THAT(f, assay::HasNode("fma", assay::ReadsFrom({"%0", "%0", "%1"})));
}

TEST(FuseMultiplyAdd, KeepsAProductThatIsReadTwice) {
  Function f;
  const Instruction* x = f.Add("param");
  const Instruction* product = f.Add("mul", {x, x});
  f.Add("add", {product, product});
  FuseMultiplyAdd(f);
  EXPECT_THAT(f, assay::HasNode("mul", assay::Feeds({"add:0", "add:1"})));
}

}  // namespace tiny
