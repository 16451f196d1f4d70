#include "space/jumps.hpp"

#include <algorithm>
#include <set>

#include "expression/program.hpp"
#include "jets/plan.hpp"

namespace jetpinn::space {
namespace {

using expression::Graph;
using expression::Op;

class JumpAnalysis {
 public:
  JumpAnalysis(int fields, int dimension, std::optional<int> axis)
      : fields_(fields), dimension_(dimension), axis_(axis) {}

  void add(const expression::Expression& equations) {
    for (int node : graph_.copy(*equations.graph, equations.outputs)) {
      for (int level = 0; level < max_order && node != zero_; ++level) node = integrate(node);
    }
  }

  [[nodiscard]] std::optional<Formula> formula() const {
    if (conditions_.empty()) return std::nullopt;
    return expression::compile(graph_, {conditions_.begin(), conditions_.end()});
  }

 private:
  int plus(int a, int b) { return graph_.apply(Op::add, a, b); }
  int times(int a, int b) { return graph_.apply(Op::multiply, a, b); }
  int normal(int axis) {
    if (axis_) return graph_.number(axis == *axis_ ? 1 : 0);
    return graph_.argument({Argument::Kind::normal, axis});
  }

  /// Σ nₐ·Q for a term Σ ∂ₐQ, where `without(orders)` makes Q. A mixed derivative may be read along
  /// any of its axes; on a plane, only the normal one gives the right tangential derivatives.
  template <class Make>
  int along_normal(const MultiIndex& orders, Make without) {
    int sum = zero_;
    for (int a = 0; a < dimension_; ++a) {
      if (orders[a] == 0 || normal(a) == zero_) continue;
      MultiIndex lower = orders;
      --lower[a];
      const double share = axis_ ? 1 : static_cast<double>(orders[a]) / total_order(orders);
      sum = plus(sum, times(times(graph_.number(share), normal(a)), without(lower)));
    }
    return sum;
  }

  /// The integral of a derivative or a delta across the surface.
  int antiderivative(int term) {
    const expression::Node node = graph_[term];
    if (node.op == Op::derivative) {
      return along_normal(graph_.orders_of(term), [&](const MultiIndex& orders) {
        int quantity = node.b;
        for (int a = 0; a < dimension_; ++a) {
          for (int k = 0; k < orders[a]; ++k) quantity = graph_.differentiated(quantity, a);
        }
        return quantity;
      });
    }
    int sum = zero_;
    if (node.op == Op::delta) {
      int squares = zero_;
      for (int a = 0; a < dimension_; ++a) {
        const int slope = graph_.along(node.a, a);
        sum = plus(sum, times(normal(a), slope));
        squares = plus(squares, times(slope, slope));
      }
      return times(graph_.apply(Op::step, node.a), graph_.apply(Op::divide, sum, squares));
    }
    const Argument read = graph_.argument_of(term);
    for (const Partial& part : read.derivative) {
      sum = plus(sum, times(graph_.number(part.weight),
                            along_normal(part.orders, [&](const MultiIndex& orders) {
                              return graph_.argument({read.kind, read.index, {{orders}}});
                            })));
    }
    return sum;
  }

  int on_second_side(int node) {
    return graph_.copy(graph_, {node}, [&](int at) {
      if (graph_[at].op != Op::argument) return -1;
      Argument read = graph_.argument_of(at);
      if (read.kind == Argument::Kind::field) read.index += fields_;
      if (read.kind == Argument::Kind::coordinate) read.index += max_coordinates;
      return graph_.argument(read);
    })[0];
  }

  /// Notes the node's singular part as a condition, and gives its flux.
  int integrate(int node) {
    // The outermost derivatives and deltas stand in as arguments, while their factors c are found.
    std::vector<int> terms;
    const auto stand_in = [&](std::size_t term) {
      return graph_.argument({Argument::Kind::smoothing, -1 - static_cast<int>(term)});
    };
    const int skeleton = graph_.copy(graph_, {node}, [&](int at) {
      const bool is_term =
          graph_[at].op == Op::derivative || graph_[at].op == Op::delta ||
          (graph_.is_field(at) && jets::order(graph_.argument_of(at).derivative) > 0);
      if (!is_term) return -1;
      terms.push_back(at);
      return stand_in(terms.size() - 1);
    })[0];
    int singular = zero_;
    int flux = zero_;
    for (std::size_t term = 0; term < terms.size(); ++term) {
      const int factor =
          graph_.copy(graph_, {graph_.partial(skeleton, stand_in(term))}, [&](int at) {
            if (graph_[at].op != Op::argument || graph_.argument_of(at).index >= 0) return -1;
            // Its value, since a product of distributions means nothing.
            const int own = terms[-1 - graph_.argument_of(at).index];
            return graph_[own].op == Op::derivative ? graph_[own].a : own;
          })[0];
      const int quantity = antiderivative(terms[term]);
      if (quantity == zero_) continue;
      const int mean = times(graph_.number(0.5), plus(factor, on_second_side(factor)));
      singular = plus(singular,
                      times(mean, graph_.apply(Op::subtract, on_second_side(quantity), quantity)));
      if (graph_[terms[term]].op != Op::delta) flux = plus(flux, times(factor, quantity));
    }
    if (graph_[singular].field >= 0) conditions_.insert(singular);
    return flux;
  }

  int fields_;
  int dimension_;
  std::optional<int> axis_;
  Graph graph_;
  const int zero_ = graph_.number(0);
  std::set<int> conditions_;
};

}  // namespace

std::optional<Formula> continuity(const std::vector<MultiIndex>& orders, int axis) {
  Graph graph;
  std::vector<int> jumps;
  const auto fields = static_cast<int>(orders.size());
  for (int f = 0; f < fields; ++f) {
    for (MultiIndex derivative{}; derivative[axis] < orders[f][axis]; ++derivative[axis]) {
      const auto side = [&](int field) {
        return graph.argument({Argument::Kind::field, field, {{derivative}}});
      };
      jumps.push_back(graph.apply(Op::subtract, side(fields + f), side(f)));
    }
  }
  if (jumps.empty()) return std::nullopt;
  return expression::compile(graph, jumps);
}

std::optional<Formula> jump_conditions(const std::vector<expression::Expression>& equations,
                                       int fields, int dimension, std::optional<int> axis) {
  JumpAnalysis analysis(fields, dimension, axis);
  for (const expression::Expression& part : equations) analysis.add(part);
  return analysis.formula();
}

}  // namespace jetpinn::space
