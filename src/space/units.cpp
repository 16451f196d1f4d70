#include "space/units.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/QR>

#include "jetpinn/detail/flat_cells.hpp"

namespace jetpinn::space {
namespace {

/// √(2n + 1)·Pₙ, or a derivative of it.
void orthonormal_legendre(double s, int degree, int order, double* values) {
  static const auto roots = [] {
    std::array<double, highest_degree + 1> all{};
    for (int n = 0; n <= highest_degree; ++n) all[n] = std::sqrt(2.0 * n + 1);
    return all;
  }();
  patches::for_each_legendre(s, degree + 1, order,
                             [&](int n, const auto& unit) { values[n] = roots[n] * unit[order]; });
}

}  // namespace

Units::Units(Axes own_axes, int own_degree, int own_line_axis)
    : axes(own_axes), degree(own_degree), line_axis(own_line_axis) {
  std::vector<MultiIndex> base{MultiIndex{}};
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (!axes[axis] || axis == line_axis) continue;
    for (std::size_t i = 0, known = base.size(); i < known; ++i) {
      for (MultiIndex next = base[i]; total_order(next) < degree; base.push_back(next))
        ++next[axis];
    }
  }
  std::stable_sort(base.begin(), base.end(), [](const MultiIndex& a, const MultiIndex& b) {
    return total_order(a) < total_order(b);
  });
  for (int along = 0; along <= (line_axis < 0 ? 0 : degree); ++along) {
    Index& run = runs.emplace_back();
    for (MultiIndex own : base) {
      if (line_axis >= 0) own[line_axis] = along;
      if (total_order(own) > degree) break;
      if (total_order(own) <= degree - 2) low.push_back(count());
      degrees.push_back(own);
      ++run;
    }
  }
}

Matrix Units::base_at(const std::vector<Sample>& samples, const MultiIndex& orders) const {
  Matrix values = Matrix::Ones(base_count(), static_cast<Index>(samples.size()));
  std::array<double, highest_degree + 1> factors{};
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (!axes[axis] || axis == line_axis) continue;
    for (Index p = 0; p < values.cols(); ++p) {
      orthonormal_legendre(samples[p].point[axis], degree, orders[axis], factors.data());
      for (Index unit = 0; unit < values.rows(); ++unit)
        values(unit, p) *= factors[degrees[unit][axis]];
    }
  }
  return values;
}

Sampling Sampling::within(const Box& frame) const {
  Sampling scaled = *this;
  for (std::vector<Sample>* samples : {&scaled.base, &scaled.line}) {
    for (Sample& sample : *samples) {
      for (int axis = 0; axis < max_coordinates; ++axis) {
        if (frame.width(axis) > 0)
          sample.point[axis] = 2 * (sample.point[axis] - frame.lower[axis]) / frame.width(axis) - 1;
      }
    }
  }
  return scaled;
}

Table::Table(const Units& units, const Sampling& sampling,
             const std::vector<MultiIndex>& derivatives, const Matrix& recombination)
    : units_(units) {
  for (const MultiIndex& orders : derivatives) {
    Matrix& base = base_.emplace_back(units.base_at(sampling.base, orders));
    if (recombination.size() > 0)
      base = recombination.transpose().triangularView<Eigen::Lower>() * base;
    if (units.line_axis < 0) continue;
    Matrix& line = line_.emplace_back(units.degree + 1, sampling.line.size());
    for (Index p = 0; p < line.cols(); ++p) {
      orthonormal_legendre(sampling.line[p].point[units.line_axis], units.degree,
                           orders[units.line_axis], &line(0, p));
    }
  }
}

void Table::evaluate(int slot, const double* weights, Vector& values) const {
  const Matrix& base = base_[slot];
  if (line_.empty()) {
    values.noalias() = base.transpose() * Eigen::Map<const Vector>(weights, base.rows());
    return;
  }
  const Matrix& line = line_[slot];
  thread_local Matrix at_times;
  at_times.setZero(base.rows(), line.cols());
  for (Index along = 0; along < line.rows(); weights += units_.runs[along++]) {
    const Index run = units_.runs[along];
    at_times.topRows(run).noalias() += Eigen::Map<const Vector>(weights, run) * line.row(along);
  }
  values.resize(base.cols() * line.cols());
  Eigen::Map<Matrix>(values.data(), base.cols(), line.cols()).noalias() =
      base.transpose() * at_times;
}

void Table::accumulate(int slot, const Vector& values, double* weights) const {
  const Matrix& base = base_[slot];
  if (line_.empty()) {
    Eigen::Map<Vector>(weights, base.rows()).noalias() += base * values;
    return;
  }
  const Matrix& line = line_[slot];
  thread_local Matrix at_times;
  at_times.noalias() = base * Eigen::Map<const Matrix>(values.data(), base.cols(), line.cols());
  for (Index along = 0; along < line.rows(); weights += units_.runs[along++]) {
    const Index run = units_.runs[along];
    for (Index p = 0; p < line.cols(); ++p)
      Eigen::Map<Vector>(weights, run) += line(along, p) * at_times.col(p).head(run);
  }
}

void Table::add_scaled(int slot, const Eigen::Ref<const Vector>& factors, bool low_only,
                       Eigen::Ref<Matrix> jacobian) const {
  const Matrix& base = base_[slot];
  if (line_.empty()) {
    jacobian.noalias() += base.topRows(jacobian.rows()) * factors.asDiagonal();
    return;
  }
  const Matrix& line = line_[slot];
  for (Index p = 0; p < line.cols(); ++p) {
    for (Index i = 0, column = p * base.cols(); i < base.cols(); ++i, ++column) {
      double* target = &jacobian(0, column);
      const double* source = &base(0, i);
      const Index dropped = low_only ? 2 : 0;
      for (Index along = 0; along + dropped < line.rows(); ++along) {
        const double factor = factors[column] * line(along, p);
        const Index run = units_.runs[along + dropped];
        for (Index unit = 0; unit < run; ++unit) target[unit] += factor * source[unit];
        target += run;
      }
    }
  }
}

double Table::bytes() const {
  return base_.empty() ? 0 : static_cast<double>(sizeof(double) * base_.size() * base_[0].size());
}

Matrix orthonormal_combinations(const Units& units, const std::vector<Sample>& samples) {
  // Combinations that are smaller than this on the cell would be mostly rounding.
  constexpr double least_norm = 1e-8;
  const Index count = units.base_count();
  const auto points = static_cast<Index>(samples.size());
  Matrix rows(points + count, count);
  rows << units.base_at(samples, {}).transpose(), least_norm * Matrix::Identity(count, count);
  for (Index p = 0; p < points; ++p) rows.row(p) *= std::sqrt(samples[p].weight);
  const Eigen::HouseholderQR<Eigen::Ref<Matrix>> factors(rows);
  Matrix inverse =
      rows.topRows(count).triangularView<Eigen::Upper>().solve(Matrix::Identity(count, count));
  if (inverse(0, 0) < 0) inverse.col(0) *= -1;
  return inverse;
}

}  // namespace jetpinn::space
