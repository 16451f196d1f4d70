#include "training/network_fields.hpp"

#include <algorithm>

#include "loss/loss.hpp"
#include "optimize/jacobian.hpp"

namespace jetpinn::training {

Vector NetworkFields::values(const Formula& formula, const Points& points) const {
  const auto values_of = [&](const Piece& piece, const Points& own) -> Vector {
    const std::vector<double> found = loss::evaluate(piece.model, domain_, formula, own);
    return Eigen::Map<const Vector>(found.data(), static_cast<Index>(found.size()));
  };
  if (pieces_.size() == 1) return values_of(pieces_.front(), points);
  std::vector<std::vector<Index>> members(pieces_.size());
  for (Index i = 0; i < points.size(); ++i) {
    const auto owner =
        std::partition_point(pieces_.begin(), pieces_.end() - 1,
                             [&](const Piece& piece) { return piece.until < points[i][0]; });
    members[owner - pieces_.begin()].push_back(i);
  }
  Matrix all(formula.outputs(), points.size());
  for (std::size_t p = 0; p < pieces_.size(); ++p) {
    if (members[p].empty()) continue;
    Points own(points.dimension, {});
    for (const Index i : members[p]) own.append(points, i);
    all(Eigen::all, members[p]) = values_of(pieces_[p], own).reshaped(all.rows(), own.size());
  }
  return all.reshaped();
}

Matrix NetworkFields::respond(const Formula& formula, const Points& points) const {
  std::vector<loss::LossTerm> terms;
  terms.push_back({"the formula", formula, points});
  loss::Loss loss(model(), domain_, std::move(terms));
  Matrix response(loss.rows(), 1 + changes_.cols());
  loss.residuals(model().parameters.data(), response.col(forward::column::value).data());
  if (changes_.cols() == 0 || loss.rows() == 0) return response;
  optimize::Jacobian jacobian(loss);
  jacobian.move_to(model().parameters.data());
  response.rightCols(changes_.cols()) = jacobian.times(changes_);
  return response;
}

Points NetworkFields::probe_points() const {
  // A small network is smooth, and each row costs a solve when free modes are sought.
  constexpr int on_a_line = 16;
  constexpr int in_space = 256;
  const int count = domain_.is_line()           ? on_a_line
                    : model().fields.size() > 1 ? in_space / 2
                                                : in_space;
  return sample(domain_, {}, count, Layout::graded);
}

loss::LossTerm probe_term(const Problem& problem, const loss::Model& model) {
  forward::Probe probe(problem, NetworkFields(problem.domain, model));
  return {"the fields", probe.formula, std::move(probe.points), {}, probe.scales};
}

}  // namespace jetpinn::training
