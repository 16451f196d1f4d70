#include "language/parser.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "expression/indicator.hpp"
#include "expression/program.hpp"
#include "geometry/landmarks.hpp"
#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::language {
namespace {

struct Function {
  std::string_view name;
  Op op;
  int operands = 1;
  /// Otherwise a declaration may take the name too.
  bool reserved = true;
};

// clang-format off
constexpr std::array<Function, 25> functions{{
    {"sin", Op::sin}, {"cos", Op::cos}, {"tan", Op::tan}, {"exp", Op::exp}, {"log", Op::log},
    {"sqrt", Op::sqrt}, {"tanh", Op::tanh}, {"sinh", Op::sinh}, {"cosh", Op::cosh}, {"abs", Op::abs},
    {"min", Op::min, 2}, {"max", Op::max, 2}, {"atan2", Op::atan2, 2},
    {"asin", Op::asin, 1, false}, {"acos", Op::acos, 1, false}, {"atan", Op::atan, 1, false},
    {"erf", Op::erf, 1, false}, {"erfc", Op::erfc, 1, false}, {"log10", Op::log, 1, false},
    {"step", Op::step, 1, false}, {"sign", Op::sign, 1, false}, {"floor", Op::floor, 1, false},
    {"mod", Op::floor, 2, false}, {"delta", Op::delta, 1, false}, {"inside", Op::step, 1, false}}};
// clang-format on

const Function* find_function(std::string_view name) {
  const auto* found = std::find_if(functions.begin(), functions.end(),
                                   [&](const Function& f) { return f.name == name; });
  return found == functions.end() ? nullptr : found;
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

template <class Named>
int index_of(const std::vector<Named>& list, const std::string& name) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const Named& item) { return item.name == name; });
  return found == list.end() ? -1 : static_cast<int>(found - list.begin());
}

}  // namespace

/// Recursive descent over one text.
class Parser::Reader {
 public:
  Reader(Parser& parser, std::string_view text)
      : parser_(parser), graph_(parser.graph_), text_(text) {}

  int whole() {
    const int node = sum();
    if (at_end()) return node;
    const bool juxtaposed = is_name_character(text_[at_]) || text_[at_] == '(';
    fail(juxtaposed           ? "an operator; write products with *"
         : text_[at_] == '\'' ? "an operator; write derivatives as u_x"
                              : "an operator");
  }

 private:
  [[noreturn]] void fail(const std::string& expected) {
    const std::string place = at_end() ? "the end" : fmt::format("'{}'", text_.substr(at_, 20));
    throw InputError(fmt::format("at {}, expected {}", place, expected));
  }

  bool at_end() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size();
  }

  bool take(std::string_view symbol) {
    if (at_end() || text_.substr(at_, symbol.size()) != symbol) return false;
    at_ += symbol.size();
    return true;
  }

  bool take_minus() { return take("-") || take("\xE2\x88\x92"); }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("'{}'", symbol));
  }

  int sum() {
    for (int node = product();;) {
      const bool plus = take("+");
      if (!plus && !take_minus()) return node;
      node = graph_.apply(plus ? Op::add : Op::subtract, node, product());
    }
  }

  int product() {
    for (int node = factor();;) {
      const bool times = take("*");
      if (!times && !take("/")) return node;
      node = graph_.apply(times ? Op::multiply : Op::divide, node, factor());
    }
  }

  /// −a^b is −(a^b), and a^b^c is a^(b^c).
  int factor() {
    constexpr int deepest = 200;
    if (++parser_.nesting_ > deepest)
      throw InputError("the expression is nested more than 200 deep");
    int node = 0;
    if (take_minus()) {
      node = factor();
      node = graph_.apply(Op::multiply, graph_.number(-1), node);
    } else if (take("+")) {
      node = factor();
    } else {
      node = atom();
      if (take("^") || take("**")) node = parser_.call(Op::power, node, factor());
    }
    --parser_.nesting_;
    return node;
  }

  int atom() {
    if (take("(")) {
      const int node = sum();
      expect(")");
      return node;
    }
    if (at_end() || !(is_name_character(text_[at_]) || text_[at_] == '.'))
      fail("a number, a name or '('");
    if (is_identifier(text_.substr(at_, 1))) return named();
    double value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc()) fail("a finite number");
    at_ = end - text_.data();
    return graph_.number(value);
  }

  std::string word() {
    const std::size_t start = at_end() ? text_.size() : at_;
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  int named() {
    std::string name = word();
    if (const std::size_t close = text_.find(']', at_);
        text_.substr(at_, 1) == "[" && close != std::string_view::npos) {
      name += text_.substr(at_, close + 1 - at_);
      at_ = close + 1;
      if (text_.substr(at_, 1) == "_") name += word();
    }
    const Function* function = find_function(name);
    if (!take("(")) {
      if (function != nullptr && function->reserved) fail("'('");
      return parser_.resolve(name);
    }
    if (function == nullptr) {
      std::vector<std::string> names;
      names.reserve(functions.size());
      for (const Function& known : functions) names.emplace_back(known.name);
      throw InputError(fmt::format(
          "'{}' is no function (write a field without its coordinates, and a product with *){}",
          name, suggestion(name, names)));
    }
    const int node = name == "inside" ? parser_.inside(word()) : called(*function);
    expect(")");
    return node;
  }

  int called(const Function& function) {
    const int a = sum();
    if (function.operands == 2) expect(",");
    const int b = function.operands == 2 ? sum() : -1;
    if (function.name == "mod") {
      const int whole = graph_.apply(Op::floor, graph_.apply(Op::divide, a, b));
      return graph_.apply(Op::subtract, a, graph_.apply(Op::multiply, b, whole));
    }
    const int node = parser_.call(function.op, a, b);
    return function.name == "log10" ? graph_.apply(Op::divide, node, graph_.number(std::log(10)))
                                    : node;
  }

  Parser& parser_;
  Graph& graph_;
  std::string_view text_;
  std::size_t at_ = 0;
};

int Parser::expression(std::string_view text) {
  if (nesting_ == 0) graph_.begin_expression();
  return Reader(*this, text).whole();
}

int Parser::equation(std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos || text.find('=', sign + 1) != std::string_view::npos) {
    throw InputError("an equation needs exactly one '='");
  }
  const int left = expression(text.substr(0, sign));
  return graph_.apply(Op::subtract, left, expression(text.substr(sign + 1)));
}

double Parser::constant(std::string_view text) {
  const int node = expression(text);
  if (!graph_.is_number(node)) throw InputError("only numbers and constants can stand here");
  return graph_[node].number;
}

Formula Parser::compile(const std::vector<int>& nodes) const {
  return expression::compile(graph_, nodes);
}

/// The change of the node when the field moves by its smoothing width.
int Parser::smoothing_width(int node, int field) {
  Argument smoothing = graph_.argument_of(field);
  smoothing.kind = Argument::Kind::smoothing;
  const int slope = graph_.partial(node, field);
  return graph_.apply(Op::multiply, slope, graph_.argument(smoothing));
}

int Parser::call(Op op, int a, int b) {
  const int node = graph_.apply(op, a, b);
  const expression::Node operand = graph_[a];
  if (!for_training_ || operand.field < 0 || graph_[node].a != a) return node;
  if (op == Op::step || op == Op::sign) {
    // s²(3 − 2s) with s rising from 0 to 1. Newton's method can follow a ramp, a solution can
    // slide along it, and sensitivities pass through it.
    const auto plus = [&](double c, int x) { return graph_.apply(Op::add, graph_.number(c), x); };
    const auto times = [&](double c, int x) {
      return graph_.apply(Op::multiply, graph_.number(c), x);
    };
    const int width = plus(std::numeric_limits<double>::min(),
                           graph_.apply(Op::abs, smoothing_width(a, operand.field)));
    const int line = plus(op == Op::step ? 1 : 0.5, graph_.apply(Op::divide, a, width));
    const int s =
        graph_.apply(Op::min, graph_.number(1), graph_.apply(Op::max, graph_.number(0), line));
    const int ramp =
        graph_.apply(Op::multiply, graph_.apply(Op::multiply, s, s), plus(3, times(-2, s)));
    return op == Op::step ? ramp : plus(-1, times(2, ramp));
  }
  if (operand.field_value < 0) return node;
  const bool is_root = graph_[node].op == Op::sqrt;
  if (!is_root && (graph_[node].op != Op::power || !graph_.is_number(b))) return node;
  double exponent = is_root ? 0.5 : graph_[b].number;
  if (exponent <= 0 || exponent == std::floor(exponent)) return node;
  // Rounded roots take up the part of the power that is infinitely steep at zero.
  constexpr int most_roots = 8;
  int base = a;
  int width = exponent < 1 ? smoothing_width(a, operand.field_value) : -1;
  for (int root = 0; exponent < 1 && root < most_roots; ++root, exponent *= 2) {
    base = graph_.apply(Op::smooth_sqrt, base, width);
    width = graph_.apply(Op::sqrt, graph_.apply(Op::abs, width));
  }
  return exponent == 1 ? base : graph_.apply(Op::odd_power, base, graph_.number(exponent));
}

int Parser::inside(const std::string& shape) {
  used.insert(shape);
  const auto found = vocabulary_.shapes.find(shape);
  if (found != vocabulary_.shapes.end()) return expression::indicator(graph_, found->second);
  std::vector<std::string> names;
  names.reserve(vocabulary_.shapes.size());
  for (const auto& entry : vocabulary_.shapes) names.push_back(entry.first);
  throw InputError(
      fmt::format("'{}' is not a shape{}", shape.substr(0, 80), suggestion(shape, names)));
}

int Parser::find(const std::string& name) {
  const std::size_t open = name.find('[');
  if (open != std::string::npos) {
    const std::string label = name.substr(open + 1, name.size() - open - 2);
    const std::string first = problem_.fields.empty() ? "" : problem_.fields[0].name;
    if (name.back() != ']' ||
        index_of(problem_.fields, own_name(first.substr(0, first.find('[')), label)) < 0)
      return -1;
    const std::string outer = std::exchange(experiment, label);
    const int node = find(name.substr(0, open));
    experiment = outer;
    return node;
  }
  used.insert(name);
  if (const int node = find_declared(own_name(name, experiment)); node >= 0) return node;
  if (const int node = experiment.empty() ? -1 : find_declared(name); node >= 0) return node;
  const auto definition = vocabulary_.definitions.find(name);
  if (definition == vocabulary_.definitions.end()) return -1;
  const auto [entry, is_new] = definitions_.try_emplace(own_name(name, experiment), -1);
  if (is_new) entry->second = expression(definition->second);
  if (entry->second < 0) throw InputError(fmt::format("the definition of '{}' uses itself", name));
  return entry->second;
}

int Parser::find_declared(const std::string& name) {
  using Kind = Argument::Kind;
  if (name == "pi") return graph_.number(geometry::pi);
  if (const int axis = index_of(problem_.domain.ranges, name); axis >= 0) {
    return graph_.argument({Kind::coordinate, axis});
  }
  if (const int field = index_of(problem_.fields, name); field >= 0) {
    return graph_.argument({Kind::field, field, {Partial{}}});
  }
  if (const int unknown = index_of(problem_.unknowns, name); unknown >= 0) {
    return graph_.argument({Kind::unknown, unknown});
  }
  if (const auto found = vocabulary_.constants.find(name); found != vocabulary_.constants.end()) {
    return graph_.number(found->second);
  }
  if (const auto found = vocabulary_.inputs.find(name); found != vocabulary_.inputs.end()) {
    const auto [entry, is_new] = inputs_.try_emplace(name);
    if (is_new) {
      entry->second = graph_.input(std::make_shared<const expression::Curve>(found->second),
                                   graph_.argument({Kind::coordinate, found->second.axis}));
    }
    return entry->second;
  }
  return -1;
}

int Parser::resolve(const std::string& name) {
  if (const int node = find(name); node >= 0) return node;
  const std::size_t mark = name.rfind('_');
  if (mark != std::string::npos && mark + 1 < name.size()) {
    const int base = find(name.substr(0, mark));
    const bool varies = base >= 0 && (graph_.is_field(base) || graph_[base].depth > 0);
    if (varies) {
      return differentiated(base, name, name.substr(mark + 1));
    }
    const int axis = index_of(problem_.domain.ranges, name.substr(mark + 1));
    if (name.substr(0, mark) == "n" && axis >= 0)
      return graph_.argument({Argument::Kind::normal, axis});
  }
  std::vector<std::string> names = names_of(problem_.domain.ranges);
  for (const auto& field : problem_.fields) names.push_back(field.name);
  for (const auto& unknown : problem_.unknowns) names.push_back(unknown.name);
  for (const auto& entry : vocabulary_.constants) names.push_back(entry.first);
  for (const auto& entry : vocabulary_.definitions) names.push_back(entry.first);
  for (const auto& entry : vocabulary_.inputs) names.push_back(entry.first);
  throw InputError(
      fmt::format("'{}' is not defined{}", name.substr(0, 80), suggestion(name, names)));
}

int Parser::differentiated(int node, const std::string& name, const std::string& letters) {
  const std::vector<Range>& ranges = problem_.domain.ranges;
  if (letters == "n" && index_of(ranges, "n") < 0) {
    int sum = graph_.number(0);
    for (int axis = 0; axis < problem_.domain.dimension(); ++axis) {
      const int slope = graph_.along(node, axis);
      sum = graph_.apply(
          Op::add, sum,
          graph_.apply(Op::multiply, slope, graph_.argument({Argument::Kind::normal, axis})));
    }
    return sum;
  }
  if (letters.size() > max_order)
    throw InputError(fmt::format("'{}': derivatives go up to order four in total", name));
  for (const char letter : letters) {
    const int axis = index_of(ranges, {letter});
    if (axis < 0)
      throw InputError(
          fmt::format("in '{}', '{}' is not a coordinate of the domain", name, letter));
    node = graph_.differentiated(node, axis);
  }
  return node;
}

std::string own_name(const std::string& name, const std::string& experiment) {
  return experiment.empty() ? name : fmt::format("{}[{}]", name, experiment);
}

bool is_reserved(const std::string& name) {
  const Function* function = find_function(name);
  return name == "pi" || (function != nullptr && function->reserved);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::all_of(text.begin(), text.end(), is_name_character);
}

std::string suggestion(const std::string& name, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const auto distance = [&](const std::string& other) {
    return edit_distance(io::lower_case(name.substr(0, 80)), io::lower_case(other.substr(0, 80)));
  };
  const std::string& nearest =
      *std::min_element(names.begin(), names.end(),
                        [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  if (distance(nearest) <= (name.size() + 1) / 3 + (name.size() > 3 ? 1 : 0))
    return fmt::format("; did you mean '{}'?", nearest);
  return fmt::format("; there are {}", fmt::join(names, ", "));
}

}  // namespace jetpinn::language

jetpinn::Formula jetpinn::parse_formula(const std::vector<std::string>& expressions,
                                        const Problem& problem, const Vocabulary& vocabulary) {
  language::Parser parser(problem, vocabulary);
  std::vector<int> nodes;
  for (const std::string& text : expressions) {
    try {
      nodes.push_back(parser.expression(text));
    } catch (const InputError& error) {
      throw InputError(fmt::format("in \"{}\": {}", text.substr(0, 80), error.what()));
    }
  }
  return parser.compile(nodes);
}
