#pragma once

#include <vector>

#include "forward/approximation.hpp"
#include "loss/loss_term.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

/// Fields as the outputs of networks.
class NetworkFields final : public forward::Approximation {
 public:
  /// A model that holds up to `until` on the first coordinate. Only a stored model has several.
  struct Piece {
    loss::Model model;
    double until = 0;
  };

  /// `changes` are of the model's parameters: one for each column of a response after its value.
  NetworkFields(const Domain& domain, loss::Model model, Matrix changes = {})
      : domain_(domain),
        pieces_{{std::move(model), domain.ranges[0].upper}},
        changes_(std::move(changes)) {}
  NetworkFields(Domain domain, std::vector<Piece> pieces)
      : domain_(std::move(domain)), pieces_(std::move(pieces)) {}

  [[nodiscard]] Vector values(const Formula& formula, const Points& points) const override;
  [[nodiscard]] Matrix respond(const Formula& formula, const Points& points) const override;
  [[nodiscard]] problem::Unknowns unknowns() const override { return model().own_unknowns(); }
  [[nodiscard]] Index directions() const override { return changes_.cols() - 1; }
  [[nodiscard]] double size(int field) const override { return model().fields[field].size; }
  [[nodiscard]] Points probe_points() const override;

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] const loss::Model& model() const { return pieces_.front().model; }
  [[nodiscard]] const Matrix& changes() const { return changes_; }

 private:
  Domain domain_;
  std::vector<Piece> pieces_;
  Matrix changes_;
};

/// The fields' `forward::Probe` as a term of a loss.
loss::LossTerm probe_term(const Problem& problem, const loss::Model& model);

}  // namespace jetpinn::training
