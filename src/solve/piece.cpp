#include "solve/piece.hpp"

#include <algorithm>

#include "optimize/jacobian.hpp"
#include "problem/loss.hpp"

namespace jetpinn::solver {
namespace {

Matrix respond_within(const Piece& piece, const Domain& domain, const Formula& formula,
                      Points points) {
  std::vector<problem::LossTerm> terms;
  terms.push_back({"the formula", formula, std::move(points)});
  problem::Loss loss(piece.model, domain, std::move(terms));
  Matrix response(loss.rows(), 1 + piece.directions.cols());
  loss.residuals(piece.model.parameters.data(), response.col(column::value).data());
  if (piece.directions.cols() == 0 || loss.rows() == 0) return response;
  optimize::Jacobian jacobian(loss);
  jacobian.move_to(piece.model.parameters.data());
  response.rightCols(piece.directions.cols()) = jacobian.times(piece.directions);
  return response;
}

}  // namespace

Matrix respond(const std::vector<Piece>& pieces, const Domain& domain, const Formula& formula,
               const Points& points) {
  if (pieces.size() == 1) return respond_within(pieces.front(), domain, formula, points);
  std::vector<std::vector<Index>> members(pieces.size());
  for (Index i = 0; i < points.size(); ++i) {
    const auto owner =
        std::partition_point(pieces.begin(), pieces.end() - 1,
                             [&](const Piece& piece) { return piece.until < points[i][0]; });
    members[owner - pieces.begin()].push_back(i);
  }
  const Index outputs = formula.outputs();
  Matrix response(points.size() * outputs, 1 + pieces.front().directions.cols());
  for (std::size_t p = 0; p < pieces.size(); ++p) {
    if (members[p].empty()) continue;
    Points own(points.dimension, {});
    for (const Index i : members[p]) own.append(points, i);
    const Matrix part = respond_within(pieces[p], domain, formula, std::move(own));
    Index row = 0;
    for (const Index i : members[p]) {
      response.middleRows(i * outputs, outputs) = part.middleRows(row, outputs);
      row += outputs;
    }
  }
  return response;
}

}  // namespace jetpinn::solver
