#include "jetpinn/detail/inference.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "loss/wiring.hpp"
#include "network/flatten.hpp"
#include "parallel/context.hpp"
#include "parallel/workers.hpp"
#include "patches/parts.hpp"
#include "solve/solution_state.hpp"
#include "space/fields.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::detail {
namespace {

using loss::Wiring;

Formula plain_formula(const std::vector<Field>& quantities) {
  std::vector<Argument> arguments;
  for (const Field& field : quantities) {
    if (field.mirror) throw InputError("a Predictor takes no mirrored field");
    arguments.push_back({Argument::Kind::field, field.index, field.derivative});
  }
  return Formula(arguments);
}

const training::NetworkFields& networks_of(const Solution& solution) {
  return dynamic_cast<const training::NetworkFields&>(*solution.state().fields);
}

Wiring wiring_of(const Solution& solution, const std::vector<Field>& quantities) {
  return {networks_of(solution).model(), {{"", plain_formula(quantities), {}}}};
}

patches::FlatPatches flatten_patches(const patches::PatchFields& fields,
                                     const std::vector<Field>& quantities,
                                     const network::Upload& to) {
  patches::FlatPatches flat = fields.flat();
  std::vector<patches::FlatPatches::Pick> picks;
  picks.reserve(quantities.size());
  for (const Field& field : quantities)
    picks.push_back(patches::pick_of(field.index, field.derivative));
  flat.picks = network::upload(to, picks);
  flat.boxes = network::upload(to, fields.boxes);
  flat.weights = network::upload<double>(to, {flat.weights, flat.weights + fields.weights.rows()});
  return flat;
}

space::FlatCells flatten_cells(const space::CellFields& fields,
                               const std::vector<Field>& quantities, const network::Upload& to) {
  space::FlatCells flat = fields.flat();
  std::vector<space::FlatCells::Pick> picks;
  for (std::size_t q = 0; q < quantities.size(); ++q) {
    for (const Partial& part : quantities[q].derivative)
      picks.push_back({static_cast<int>(q), quantities[q].index, part});
  }
  flat.picks = network::upload(to, picks);
  flat.pick_count = static_cast<int>(picks.size());
  flat.forks = network::upload(to, fields.forks);
  flat.frames = network::upload(to, fields.frames);
  flat.curves = network::upload(to, fields.curves);
  flat.degrees = network::upload(to, fields.degrees);
  flat.weights = network::upload<double>(to, {flat.weights, flat.weights + fields.weights.rows()});
  return flat;
}

}  // namespace

network::FlatModel flatten(const Solution& solution, const std::vector<Field>& quantities,
                           const network::Upload& to) {
  using Flat = network::FlatModel;
  solution.declarations().validate("the quantities to predict", plain_formula(quantities));
  const Domain& domain = solution.declarations().domain;
  Flat flat;
  flat.quantities = static_cast<int>(quantities.size());
  flat.dimension = domain.dimension();
  for (int axis = 0; axis < flat.dimension; ++axis) {
    const Range& range = domain.ranges[axis];
    const double margin = range.periodic ? HUGE_VAL : Domain::rounding * range.length();
    flat.lower[axis] = range.lower - margin;
    flat.upper[axis] = range.upper + margin;
  }
  if (const auto fields =
          patches::on_one_mesh(solution.state().fields, solution.declarations().fields.size())) {
    flat.patches = flatten_patches(*fields, quantities, to);
    return flat;
  }
  if (const auto* cells = dynamic_cast<const space::CellFields*>(solution.state().fields.get())) {
    flat.cells = flatten_cells(*cells, quantities, to);
    return flat;
  }

  const Wiring wiring = wiring_of(solution, quantities);
  const auto& pieces = networks_of(solution).pieces();
  flat.pieces = static_cast<int>(pieces.size());
  flat.parts_per_piece = static_cast<int>(wiring.sources.size());
  std::vector<Flat::Part> parts(pieces.size() * wiring.sources.size());
  std::vector<Flat::Pick> picks(quantities.size());
  for (const Wiring::Use& use : wiring.terms.front().uses) {
    const Wiring::Source& source = wiring.sources[use.source];
    const jets::Plan& plan = source.plans[use.plan];
    const void* rule = to(&plan.rule(), sizeof(jets::Rule));
    for (std::size_t p = 0; p < pieces.size(); ++p) {
      const loss::Model& model = pieces[p].model;
      const network::Network& network = model.networks[source.network];
      Flat::Part& part = parts[p * wiring.sources.size() + use.source];
      part.network = network::flatten(network, plan, rule, flat.dimension, to);
      part.weights = network::upload<double>(to, {model.parameters.begin() + network.begin(),
                                                  model.parameters.begin() + network.end()});
      flat.largest_level =
          std::max(flat.largest_level, part.network.stride * part.network.channels);
    }
    const int outputs = use.elements_per_point / plan.channel_count();
    for (const auto [quantity, element] : use.wires) {
      picks[quantity] = {use.source, element / outputs, element % outputs};
    }
  }
  std::vector<double> ends(pieces.size());
  for (std::size_t p = 0; p < pieces.size(); ++p) ends[p] = pieces[p].until;
  flat.parts = network::upload(to, parts);
  flat.picks = network::upload(to, picks);
  flat.ends = network::upload(to, ends);
  return flat;
}

void predict_on_host(const std::any& space, const Solution& solution,
                     const std::vector<Field>& quantities, const network::FlatModel& model,
                     std::ptrdiff_t count, Strided<const double> points, Strided<double> results) {
  const parallel::Context context{{Device::host, space}};
  const parallel::Scope scope(context);
  const Wiring wiring = wiring_of(solution, quantities);
  const Wiring::Term& term = wiring.terms.front();
  const loss::Model& fitted = networks_of(solution).model();
  const int workers = parallel::worker_count(static_cast<double>(count) * term.flops_per_point);
  const std::ptrdiff_t dimension = model.dimension;
  const auto run = [&](const Wiring::Use& use, std::ptrdiff_t first, std::ptrdiff_t last) {
    const Wiring::Source& source = wiring.sources[use.source];
    const auto pass = network::TilePass::create(fitted.networks[source.network], source.plans, {});
    pass->load(fitted.parameters.data(), false);
    std::vector<double> tile(term.tile_points * dimension);
    std::vector<double> jets(term.tile_points * use.elements_per_point);
    for (; first < last; first += term.tile_points) {
      const auto size = static_cast<int>(std::min<std::ptrdiff_t>(term.tile_points, last - first));
      for (int p = 0; p < size; ++p) {
        for (int axis = 0; axis < dimension; ++axis)
          tile[p * dimension + axis] = points(first + p, axis);
      }
      pass->forward(use.plan, tile.data(), size, model.dimension, jets.data());
      for (int p = 0; p < size; ++p) {
        const bool inside = model.covers(&tile[p * dimension]);
        for (const auto [quantity, element] : use.wires) {
          results(first + p, quantity) = inside ? jets[p * use.elements_per_point + element] : NAN;
        }
      }
    }
  };
  parallel::for_each_worker("jetpinn::predict", workers, [&](int worker) {
    for (const Wiring::Use& use : term.uses) {
      run(use, count * worker / workers, count * (worker + 1) / workers);
    }
  });
}

}  // namespace jetpinn::detail
