#include "assay/faker/graphs/recipe_interpreter.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/graphs/operand_source.h"
#include "assay/faker/graphs/signatures.h"

namespace assay::graphs {
namespace {

using Numbers = std::vector<double>;

// An item is the result of evaluating a term.
struct Item {
  enum Kind { kNothing, kRequest, kText, kValue, kBody };

  Kind kind = kNothing;
  // Numbers are held as a request for a tensor of exactly those numbers.
  TensorRequest request;
  // This is a text, or the name of a value.
  std::string text;
  // This is the type of a request, if the recipe chose one.
  DType dtype = DType::kUndefined;
  std::optional<Subgraph> body;
};

Item Scalar(double number) { return {Item::kRequest, {.numbers = {number}}}; }
Item List(const Numbers& numbers) {
  return {Item::kRequest, {.dims = {std::ssize(numbers)}, .numbers = numbers}};
}
Item List(const Dims& dims) { return List(Numbers(dims.begin(), dims.end())); }
Item Named(std::string name) { return {.kind = Item::kValue, .text = std::move(name)}; }
Dims Whole(const Numbers& numbers) {
  return Tensor::FromDoubles(DType::kInt64, {std::ssize(numbers)}, numbers).ToInts();
}

double Arithmetic(const std::string& symbol, double a, double b) {
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "<") return a < b;
  if (symbol == "==") return a == b;
  Need(b != 0, "a divisor");
  return symbol == "/" ? std::floor(a / b) : a - b * std::floor(a / b);
}

class RecipeInterpreter {
 public:
  RecipeInterpreter(const RecipeTable& table, GrowingGraph& growing, RandomChoices& random,
                    DType main_type)
      : table_(table), growing_(growing), random_(random), operands_(growing, random, main_type) {}

  void Follow(const RecipeRequest& request) {
    recipe_ = &request.recipe;
    op_ = request.op;
    may_be_new_ = request.may_be_new;
    trace_ = request.trace;
    Apply(request.recipe, {});
    Need(may_be_new_ || !main_operand_.empty(), "a link to the graph");
  }

  Item Apply(const Recipe& function, std::vector<Item> arguments) {
    const size_t outer = scope_.size();
    for (size_t i = 0; i < arguments.size(); ++i)
      scope_.emplace_back(function.names.at(i), std::move(arguments[i]));
    Item result = Evaluate(function.body);
    scope_.resize(outer);
    return result;
  }

  // Returns whether the recipes know the attribute.
  bool DrawAttribute(Node& node, const std::string& key, const Attribute& empty) {
    auto found = table_.attributes.find(StrCat(node.op, ".", key));
    if (found == table_.attributes.end()) found = table_.attributes.find(key);
    if (found == table_.attributes.end() || !node.has_input(0)) return false;
    scope_.emplace_back("x", Named(node.inputs[0]));
    SetAttribute(node, key, empty, Apply(found->second, {}));
    scope_.pop_back();
    return true;
  }

 private:
  Numbers NumbersOf(const Item& item) const {
    if (item.kind != Item::kValue) return item.request.numbers;
    return List(growing_.tensor(item.text).dims()).request.numbers;
  }
  Numbers EvaluateList(const Term& term) { return NumbersOf(Evaluate(term)); }
  double EvaluateNumber(const Term& term) { return EvaluateList(term).at(0); }
  int64_t EvaluateInt(const Term& term) { return static_cast<int64_t>(EvaluateNumber(term)); }

  Item Evaluate(const Term& term) {
    if (trace_ != nullptr) trace_->push_back(&term);
    try {
      return EvaluateByKind(term);
    } catch (const std::out_of_range&) {
      throw InternalError(term.Place(),
                          ": a list is too short here, or a number is no value of the graph");
    }
  }

  Item EvaluateByKind(const Term& term) {
    if (term.kind == Term::kNumber) return Scalar(term.number);
    if (term.kind == Term::kText || term.kind == Term::kOperator)
      return {.kind = Item::kText, .text = term.text};
    if (term.kind == Term::kName) return LookUp(term);
    if (term.kind == Term::kForm) return EvaluateForm(term.text, term.parts);
    const std::span<const Term> arguments = std::span(term.parts).subspan(1);
    if (term.AddsNode()) return AddNode(Evaluate(term.parts[0]).text, arguments);
    const std::string& name = term.parts[0].text;
    const auto function = table_.functions.find(name);
    if (function == table_.functions.end()) return CallBuiltIn(term, arguments);
    std::vector<Item> items;
    for (const Term& argument : arguments) items.push_back(Evaluate(argument));
    return Apply(function->second, std::move(items));
  }

  Item LookUp(const Term& term) {
    const std::string& name = term.text;
    for (size_t i = scope_.size(); i > 0; --i) {
      if (scope_[i - 1].first == name) return scope_[i - 1].second;
    }
    if (name == "_") return {};
    if (name == "$") return {.kind = Item::kText, .text = op_};
    if (name == "x" && recipe_ != nullptr) {
      if (main_operand_.empty()) main_operand_ = operands_.MainOperand(*recipe_, op_, may_be_new_);
      return Named(main_operand_);
    }
    if (name == "opset") return Scalar(growing_.opset());
    if (name == "size")
      return Scalar(static_cast<double>(random_.Size(growing_.settings().sweeps())));
    if (name == "main_type" || name == "dtype") {
      const double chance = name == "main_type" && !growing_.settings().sweeps() ? 1 : 0;
      return Scalar(static_cast<int>(
          operands_.ElementType({AllDTypes().begin(), AllDTypes().end()}, chance)));
    }
    for (const DType dtype : AllDTypes()) {
      if (ToString(dtype) == name) return Scalar(static_cast<int>(dtype));
    }
    throw InternalError(term.Place(), ": unknown name '", name, "'");
  }

  Item EvaluateForm(const std::string& symbol, const std::vector<Term>& parts) {
    if (symbol == "|") return Evaluate(parts[random_.Int(0, std::ssize(parts) - 1)]);
    if (symbol == "?") return random_.Chance(0.5) ? Evaluate(parts[0]) : Item();
    if (symbol == "=") {
      Item item = Evaluate(parts[1]);
      return scope_.emplace_back(parts[0].text, std::move(item)).second;
    }
    if (symbol == ";") {
      for (size_t i = 0; i + 1 < parts.size(); ++i) Evaluate(parts[i]);
      return Evaluate(parts.back());
    }
    if (symbol == "[") {
      Numbers joined;
      for (const Term& part : parts) {
        for (const double number : EvaluateList(part)) joined.push_back(number);
      }
      return List(joined);
    }
    if (symbol == "..") {
      const int64_t low = EvaluateInt(parts[0]);
      return Scalar(static_cast<double>(random_.Int(low, EvaluateInt(parts[1]))));
    }
    if (symbol == "index" || symbol == "slice") return Select(parts);
    const Item left = symbol == "neg" ? Scalar(0) : Evaluate(parts[0]);
    const Item right = Evaluate(parts.back());
    const auto is_scalar = [](const Item& item) {
      return item.kind == Item::kRequest && item.request.dims.empty();
    };
    const Numbers a = NumbersOf(left);
    const Numbers b = NumbersOf(right);
    Numbers results(is_scalar(left) ? b.size() : a.size());
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = Arithmetic(symbol == "neg" ? "-" : symbol, a.at(is_scalar(left) ? 0 : i),
                              b.at(is_scalar(right) ? 0 : i));
    }
    return is_scalar(left) && is_scalar(right) ? Scalar(results[0]) : List(results);
  }

  Item Select(const std::vector<Term>& parts) {
    const Numbers list = EvaluateList(parts[0]);
    const int64_t length = std::ssize(list);
    const auto place = [&](int64_t index) { return index < 0 ? index + length : index; };
    if (parts.size() == 3) {
      const int64_t from = std::clamp<int64_t>(place(EvaluateInt(parts[1])), 0, length);
      const int64_t to = std::clamp(place(EvaluateInt(parts[2])), from, length);
      return List(Numbers(list.begin() + from, list.begin() + to));
    }
    Item picked = Evaluate(parts[1]);
    for (double& number : picked.request.numbers) {
      const int64_t index = place(static_cast<int64_t>(number));
      Need(index >= 0 && index < length, "a higher rank");
      number = list[index];
    }
    return picked;
  }

  Item CallBuiltIn(const Term& call, std::span<const Term> arguments) {
    const std::string& name = call.parts[0].text;
    if (name == "body") return MakeBody(arguments);
    if (name == "if") return Evaluate(arguments[EvaluateNumber(arguments[0]) != 0 ? 1 : 2]);
    if (name == "rarely") return Evaluate(arguments[random_.Chance(0.12) ? 0 : 1]);
    const Item first = Evaluate(arguments[0]);
    const Numbers numbers = NumbersOf(first);
    const Dims dims = Whole(numbers);
    if (name == "len") return Scalar(static_cast<double>(dims.size()));
    if (name == "count") return Scalar(static_cast<double>(NumElements(dims)));
    if (name == "shuffled") return List(random_.Shuffled(dims.at(0)));
    if (name == "narrowed") return List(random_.Narrowed(dims));
    if (name == "between")
      return Scalar(random_.Uniform(numbers.at(0), EvaluateNumber(arguments[1])));
    if ((name == "type" || name == "floats") && first.kind != Item::kValue)
      throw InternalError(call.Place(), ": ", name, "() needs a value of the graph");
    if (name == "type") return Scalar(static_cast<int>(growing_.tensor(first.text).dtype()));
    if (name == "floats") return Scalar(IsFloat(growing_.tensor(first.text).dtype()));
    if (name == "need") {
      Need(dims.at(0) != 0, "what its recipe asks for");
      return {};
    }
    // each(list, term) maps a list, and fill(shape, term) the indices of a tensor, as `it`.
    if (name == "each" || name == "fill") {
      if (name == "fill") growing_.NeedRoomFor(dims);
      Numbers results;
      for (int64_t i = 0; i < (name == "fill" ? NumElements(dims) : std::ssize(dims)); ++i) {
        const size_t outer = scope_.size();
        scope_.emplace_back("it", Scalar(name == "fill" ? static_cast<double>(i) : numbers[i]));
        for (const double number : EvaluateList(arguments[1])) results.push_back(number);
        scope_.resize(outer);
      }
      return name == "fill" ? Item{Item::kRequest, {.dims = dims, .numbers = results}}
                            : List(results);
    }
    if (name == "const" || name == "any" || name == "mate") {
      const TensorRequest::Kind kind = name == "any"    ? TensorRequest::kAny
                                       : name == "mate" ? TensorRequest::kBroadcastable
                                                        : TensorRequest::kConstant;
      return {Item::kRequest,
              {kind, dims, {}, arguments.size() > 1 ? *FindDomain(arguments[1].text) : Domain()}};
    }
    if (name == "fixed") {
      Item item = first;
      item.request.is_fixed = true;
      return item;
    }
    if (name == "as") {
      Item item = Evaluate(arguments[1]);
      item.dtype = DTypeFromOnnx(dims.at(0));
      return item;
    }
    if (name == "output") {
      for (const Node& node : growing_.nodes()) {
        if (node.outputs[0] == first.text) return Named(node.outputs.at(EvaluateInt(arguments[1])));
      }
      throw InternalError(call.Place(), ": output() needs the first output of a node");
    }
    throw InternalError(call.Place(), ": unknown function '", name, "'");
  }

  // body(name=sample, ..., result, ...) is a subgraph. Its nodes first run on the samples.
  Item MakeBody(std::span<const Term> arguments) {
    const size_t first = growing_.nodes().size();
    Graph body{.name = growing_.FreshName("body")};
    ++depth_;
    for (const Term& argument : arguments) {
      const bool is_input = argument.IsForm("=");
      const Item item = Evaluate(is_input ? argument.parts[1] : argument);
      std::string name = ValueOf(item, item.dtype, "");
      if (is_input) {
        name = growing_.AddParameter(growing_.tensor(name));
        scope_.emplace_back(argument.parts[0].text, Named(name));
      }
      (is_input ? body.inputs : body.outputs).push_back(name);
      body.types[name] = TypeOf(growing_.value(name));
    }
    --depth_;
    body.nodes = growing_.Cut(first);
    return {.kind = Item::kBody, .body = Subgraph(std::move(body))};
  }

  std::string ValueOf(const Item& item, DType dtype, const std::string& op) {
    return item.kind == Item::kRequest ? operands_.Provide(item.request, dtype, op) : item.text;
  }

  static void SetAttribute(Node& node, const std::string& key, const Attribute& empty,
                           const Item& item) {
    const Numbers& numbers = item.request.numbers;
    if (item.kind == Item::kNothing) return;
    Attribute& attribute = node.attributes[key];
    if (item.kind == Item::kBody) {
      attribute = *item.body;
    } else if (std::holds_alternative<std::vector<std::string>>(empty)) {
      attribute = Split(item.text, ' ');
    } else if (item.kind == Item::kText) {
      attribute = item.text;
    } else if (std::holds_alternative<int64_t>(empty)) {
      attribute = Whole(numbers).at(0);
    } else if (std::holds_alternative<float>(empty)) {
      Need(!numbers.empty(), "a number");
      attribute = static_cast<float>(numbers[0]);
    } else if (std::holds_alternative<Tensor>(empty)) {
      attribute = Tensor::FromDoubles(item.dtype, item.request.dims, numbers);
    } else if (std::holds_alternative<Dims>(empty)) {
      Need(!numbers.empty(), "a list that is not empty");
      attribute = Whole(numbers);
    } else {
      attribute = std::vector<float>(numbers.begin(), numbers.end());
    }
  }

  // If nothing else decides an input's type, it is an index type or that of the node's data.
  DType DefaultType(const std::vector<DType>& allowed, DType data) {
    const auto allows = [&](DType dtype) {
      return std::find(allowed.begin(), allowed.end(), dtype) != allowed.end();
    };
    if (allowed.size() == 2 && allows(DType::kInt64))
      return random_.Chance(0.25) ? DType::kInt32 : DType::kInt64;
    if (allows(data)) return data;
    return allows(DType::kFloat32) ? DType::kFloat32 : random_.ElementType(allowed);
  }

  void SetInputs(const std::string& op, Node& node, const Signature& signature,
                 std::vector<Item> inputs) {
    while (!inputs.empty() && inputs.back().kind == Item::kNothing) inputs.pop_back();
    const auto formal = [&](size_t i) -> const Signature::Input& {
      return signature.inputs.at(std::min(i, signature.inputs.size() - 1));
    };
    std::map<std::string, DType> bound;
    DType data = DType::kUndefined;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Item& item = inputs[i];
      if (item.kind == Item::kValue) item.dtype = growing_.tensor(item.text).dtype();
      if (item.dtype != DType::kUndefined) bound.emplace(formal(i).type_variable, item.dtype);
      if (data == DType::kUndefined) data = item.dtype;
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      DType dtype = inputs[i].dtype;
      if (inputs[i].kind == Item::kRequest && dtype == DType::kUndefined) {
        DType& shared = bound[formal(i).type_variable];
        if (shared == DType::kUndefined) shared = DefaultType(formal(i).dtypes, data);
        dtype = shared;
      }
      node.inputs.push_back(ValueOf(inputs[i], dtype, op));
    }
  }

  Item AddNode(const std::string& op, std::span<const Term> arguments) {
    Need(depth_ > 0 || growing_.settings().Allows(op), "an operator that was not asked for");
    Node node = NodeOfOperator(op, growing_.opset());
    const Signature* signature = FindSignature(op, growing_.opset());
    Need(signature != nullptr, "another opset");
    std::vector<std::string_view> given;
    std::vector<Item> inputs;
    Numbers outputs = {1};
    bool varies = op == op_ && depth_ == 0;
    for (const Term& argument : arguments) {
      if (argument.kind == Term::kName && argument.text == "*") {
        varies = true;
      } else if (!argument.IsForm("=")) {
        inputs.push_back(Evaluate(argument));
      } else if (const std::string& key = argument.parts[0].text; key == "outputs") {
        // A list says of each output whether the node has it.
        outputs = EvaluateList(argument.parts[1]);
        if (outputs.size() == 1) outputs.assign(static_cast<size_t>(outputs[0]), 1.0);
      } else if (signature->attributes.contains(key)) {
        given.push_back(key);
        SetAttribute(node, key, signature->attributes.at(key), Evaluate(argument.parts[1]));
      } else {
        for (size_t i = 0; i < signature->inputs.size(); ++i) {
          if (signature->inputs[i].name != key) continue;
          inputs.resize(std::max(inputs.size(), i + 1));
          inputs[i] = Evaluate(argument.parts[1]);
        }
      }
    }
    SetInputs(op, node, *signature, std::move(inputs));
    for (const auto& [key, empty] : signature->attributes) {
      if (varies && std::ranges::count(given, key) == 0 && random_.Chance(0.5))
        DrawAttribute(node, key, empty);
    }
    for (const double is_present : outputs)
      node.outputs.push_back(is_present != 0 ? growing_.FreshName("v") : "");
    Item result = Named(node.outputs.at(0));
    growing_.Add(std::move(node));
    return result;
  }

  const RecipeTable& table_;
  GrowingGraph& growing_;
  RandomChoices& random_;
  OperandSource operands_;
  const Recipe* recipe_ = nullptr;
  std::string op_;
  bool may_be_new_ = false;
  std::string main_operand_;
  std::vector<const Term*>* trace_ = nullptr;
  // This counts the subgraphs around the present term.
  int depth_ = 0;
  // The last entry of a name hides the earlier ones.
  std::vector<std::pair<std::string, Item>> scope_;
};

}  // namespace

void ApplyRecipe(const RecipeRequest& request, GrowingGraph& growing, RandomChoices& random) {
  RecipeInterpreter(request.table, growing, random, request.main_type).Follow(request);
}

std::string ApplyFunction(const std::string& function, const std::string& value,
                          GrowingGraph& growing, RandomChoices& random) {
  return RecipeInterpreter(BuiltInRecipes(), growing, random, growing.tensor(value).dtype())
      .Apply(BuiltInRecipes().functions.at(function), {Named(value)})
      .text;
}

void RedrawAttribute(Node& node, GrowingGraph& growing, RandomChoices& random) {
  const std::optional<Signature> signature = SignatureOf(node);
  Need(signature && !signature->attributes.empty(), "attributes");
  const auto& [key, empty] = *std::next(signature->attributes.begin(),
                                        random.Int(0, std::ssize(signature->attributes) - 1));
  const Attributes before = node.attributes;
  node.attributes.erase(key);
  const bool known = RecipeInterpreter(BuiltInRecipes(), growing, random, DType::kFloat32)
                         .DrawAttribute(node, key, empty);
  Need(known && !SameAttributes(before, node.attributes), "another value for an attribute");
}

}  // namespace assay::graphs
