#include "loss/wiring.hpp"

#include <algorithm>
#include <map>

namespace jetpinn::loss {
namespace {

int source_of(const Argument& argument, const Model& model, std::vector<Wiring::Source>& sources) {
  const int network = model.fields[argument.index].network;
  const auto found = std::find_if(sources.begin(), sources.end(), [&](const Wiring::Source& s) {
    return s.network == network && s.mirror == argument.mirror;
  });
  if (found != sources.end()) return static_cast<int>(found - sources.begin());
  sources.push_back({network, argument.mirror, {}});
  return static_cast<int>(sources.size()) - 1;
}

}  // namespace

Wiring::Wiring(const Model& model, const std::vector<LossTerm>& loss_terms) {
  for (const LossTerm& loss_term : loss_terms) {
    const std::vector<Argument>& arguments = loss_term.formula.arguments();
    std::map<int, std::vector<int>> readers;
    for (int i = 0; i < loss_term.formula.inputs(); ++i) {
      if (arguments[i].kind != Argument::Kind::field) continue;
      readers[source_of(arguments[i], model, sources)].push_back(i);
    }
    Term& term = terms.emplace_back();
    for (const auto& [index, reading] : readers) {
      Source& source = sources[index];
      const network::Network& network = model.networks[source.network];
      const int outputs = network.layers.back().outputs;
      std::vector<Derivative> wanted;
      for (const int i : reading) wanted.push_back(arguments[i].derivative);
      const jets::Plan& plan = source.plans.emplace_back(wanted);
      Use use{index, static_cast<int>(source.plans.size()) - 1, plan.channel_count() * outputs, {}};
      for (const int i : reading) {
        use.wires.push_back({i, plan.channel(arguments[i].derivative) * outputs +
                                    model.fields[arguments[i].index].output});
      }
      term.uses.push_back(std::move(use));
      term.tile_points = std::min(term.tile_points, network::TilePass::capacity(plan));
      term.flops_per_point +=
          2.0 * plan.channel_count() * static_cast<double>(network.end() - network.begin());
    }
  }
}

void Wiring::Source::place(const double* points, std::ptrdiff_t count, int dimension,
                           double* to) const {
  std::copy_n(points, count * dimension, to);
  if (!mirror) return;
  for (std::ptrdiff_t i = mirror->coordinate.axis; i < count * dimension; i += dimension) {
    to[i] = 2 * mirror->position - to[i];
  }
}

}  // namespace jetpinn::loss
