#include "expression/collapse.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "jets/plan.hpp"

namespace jetpinn::expression {
namespace {

/// weight · cofactor · derivative, where the derivative is of order two or more, or −1.
struct Summand {
  double weight = 1;
  int cofactor = 0;
  int derivative = -1;
};

class Collapser {
 public:
  explicit Collapser(Graph& graph) : graph_(graph) {}

  int rewrite(int node) {
    const Node n = graph_[node];
    if (n.a < 0 || n.op == Op::input) return node;
    if (n.op == Op::derivative) return rewrite(n.a);
    if (const auto found = done_.find(node); found != done_.end()) return found->second;
    if (n.op == Op::add || n.op == Op::subtract) return done_[node] = rewrite_sum(node);
    const int a = rewrite(n.a);
    return done_[node] = graph_.apply(n.op, a, n.b < 0 ? -1 : rewrite(n.b));
  }

 private:
  /// Shared parts could make a sum or product expand without end, so each is split only so far.
  static constexpr std::size_t most_parts = 256;

  void split_sum(int node, double sign, std::vector<Summand>& summands) {
    const Node n = graph_[node];
    if (n.op == Op::derivative) return split_sum(n.a, sign, summands);
    if ((n.op == Op::add || n.op == Op::subtract) && summands.size() < most_parts) {
      split_sum(n.a, sign, summands);
      split_sum(n.b, n.op == Op::add ? sign : -sign, summands);
      return;
    }
    Summand summand{sign, graph_.number(1)};
    const bool is_sum = n.op == Op::add || n.op == Op::subtract;
    std::size_t parts = 0;
    split_product(is_sum ? node : rewrite(node), summand, parts);
    summands.push_back(summand);
  }

  void split_product(int node, Summand& summand, std::size_t& parts) {
    const Node n = graph_[node];
    if (n.op == Op::multiply && ++parts < most_parts) {
      split_product(n.a, summand, parts);
      split_product(n.b, summand, parts);
    } else if (n.op == Op::divide && ++parts < most_parts) {
      split_product(n.a, summand, parts);
      summand.cofactor = graph_.apply(Op::divide, summand.cofactor, n.b);
    } else if (n.op == Op::number) {
      summand.weight *= n.number;
    } else if (summand.derivative < 0 && graph_.is_field(node) &&
               jets::order(graph_.argument_of(node).derivative) >= 2) {
      summand.derivative = node;
    } else {
      summand.cofactor = graph_.apply(Op::multiply, summand.cofactor, node);
    }
  }

  [[nodiscard]] Field field_of(int node) const {
    return {graph_.argument_of(node).index, graph_.argument_of(node).derivative};
  }

  int rewrite_sum(int node) {
    std::vector<Summand> summands;
    split_sum(node, 1, summands);
    std::map<std::tuple<int, int, int>, std::size_t> leaders;
    for (std::size_t i = 0; i < summands.size(); ++i) {
      Summand& summand = summands[i];
      if (summand.derivative < 0 || summand.weight == 0) continue;
      const Field field = field_of(summand.derivative);
      const auto [entry, is_first] =
          leaders.try_emplace({field.index, jets::order(field.derivative), summand.cofactor}, i);
      if (is_first) continue;
      Summand& leader = summands[entry->second];
      const Field sum = field_of(leader.derivative) + summand.weight / leader.weight * field;
      leader.derivative = graph_.argument(Formula(sum).arguments().front());
      summand.weight = 0;
    }
    int sum = graph_.number(0);
    for (const auto& [weight, cofactor, derivative] : summands) {
      int term = graph_.apply(Op::multiply, graph_.number(std::abs(weight)), cofactor);
      if (derivative >= 0) term = graph_.apply(Op::multiply, term, derivative);
      sum = graph_.apply(weight < 0 ? Op::subtract : Op::add, sum, term);
    }
    return sum;
  }

  Graph& graph_;
  std::map<int, int> done_;
};

}  // namespace

int collapse_sums(Graph& graph, int node) {
  return Collapser(graph).rewrite(node);
}

}  // namespace jetpinn::expression
