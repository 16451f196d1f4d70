#include "linalg/frontal.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "linalg/panels.hpp"
#include "parallel/items.hpp"

namespace jetpinn::linalg {
namespace {

double front_flops(double pivots, double kept) {
  return pivots * (pivots * pivots / 3 + pivots * kept + kept * kept);
}

}  // namespace

Elimination::Elimination(int elements, std::vector<Link> links)
    : elements_(elements), links_(std::move(links)), fronts_(elements) {
  // The fronts between which each link now lies.
  std::vector<std::array<int, 2>> ends;
  for (const Link& link : links_) {
    for (const int element : link.elements) {
      fronts_[element].kept.push_back(static_cast<int>(ends.size()));
      fronts_[element].kept_size += link.size;
    }
    ends.push_back(link.elements);
  }
  using Candidate = std::tuple<int, int, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto propose = [&](int front) {
    std::map<int, int> shared;
    for (const int link : fronts_[front].kept)
      shared[ends[link][0] + ends[link][1] - front] += links_[link].size;
    for (const auto [other, size] : shared) {
      if (other < front)
        candidates.emplace(fronts_[front].kept_size + fronts_[other].kept_size - 2 * size, other,
                           front);
    }
  };
  for (int element = 0; element < elements; ++element) propose(element);

  std::vector<bool> joined(2 * fronts_.size());
  std::vector<std::size_t> heights(fronts_.size());
  while (!candidates.empty()) {
    const auto [size, first, second] = candidates.top();
    candidates.pop();
    if (joined[first] || joined[second]) continue;
    joined[first] = joined[second] = true;
    const std::vector<int>& a = fronts_[first].kept;
    const std::vector<int>& b = fronts_[second].kept;
    Front front{{first, second}};
    std::set_intersection(a.begin(), a.end(), b.begin(), b.end(),
                          std::back_inserter(front.eliminated));
    std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(),
                                  std::back_inserter(front.kept));
    front.kept_size = size;
    front.eliminated_size = (fronts_[first].kept_size + fronts_[second].kept_size - size) / 2;
    const int index = static_cast<int>(fronts_.size());
    for (const int link : front.kept) {
      for (int& end : ends[link]) end = end == first || end == second ? index : end;
    }
    fronts_.push_back(std::move(front));
    heights.push_back(1 + std::max(heights[first], heights[second]));
    propose(index);
  }
  for (std::size_t front = 0; front < fronts_.size(); ++front) {
    levels_.resize(std::max(levels_.size(), heights[front] + 1));
    levels_[heights[front]].push_back(static_cast<int>(front));
  }
}

double Elimination::flops(int own) const {
  double sum = 0;
  for (const Front& front : fronts_)
    sum += front_flops(front.parts[0] < 0 ? own : front.eliminated_size, front.kept_size);
  return sum;
}

double Elimination::bytes(int own) const {
  double kept = 0;
  double largest_level = 0;
  for (const std::vector<int>& level : levels_) {
    double updates = 0;
    for (const int index : level) {
      const Front& front = fronts_[index];
      const double pivots = front.parts[0] < 0 ? own : front.eliminated_size;
      kept += pivots * (pivots + front.kept_size);
      updates += std::pow(front.kept_size, 2);
    }
    largest_level = std::max(largest_level, updates);
  }
  return sizeof(double) * (kept + 2 * largest_level);
}

FrontalCholesky::FrontalCholesky(const Elimination& order, int own, const Fill& fill)
    : order_(order), own_(own), columns_(order.fronts().size()), places_(columns_.size()) {
  std::vector<Matrix> updates(columns_.size());
  for (const std::vector<int>& level : order.levels()) {
    double flops = 0;
    for (const int index : level) {
      const Elimination::Front& front = order.fronts()[index];
      flops += front.parts[0] < 0 ? 2 * front_flops(own, front.kept_size)
                                  : 2 * front_flops(front.eliminated_size, front.kept_size);
    }
    parallel::for_each_item("jetpinn::fronts", level.size(), flops,
                            [&](std::size_t i) { factor(level[i], fill, updates); });
  }
}

void FrontalCholesky::factor(int index, const Fill& fill, std::vector<Matrix>& updates) {
  const Elimination::Front& front = order_.fronts()[index];
  const bool is_element = front.parts[0] < 0;
  const int pivots = is_element ? own_ : front.eliminated_size;
  const int size = pivots + front.kept_size;
  thread_local Padded storage;
  Element matrix = storage.zeros(size, size);
  if (is_element) fill(index, matrix);

  std::map<int, int> starts;
  int next = 0;
  for (const auto* links : {&front.eliminated, &front.kept}) {
    for (const int link : *links)
      starts[link] = std::exchange(next, next + order_.links()[link].size);
  }
  for (const int part : front.parts) {
    if (part < 0) continue;
    const std::vector<int>& links = order_.fronts()[part].kept;
    const Matrix update = std::move(updates[part]);
    std::vector<int>& places = places_[part];
    std::vector<std::array<int, 3>> blocks;
    for (const int link : links) {
      blocks.push_back({static_cast<int>(places.size()), starts[link], order_.links()[link].size});
      for (int i = 0; i < blocks.back()[2]; ++i) places.push_back(blocks.back()[1] + i);
    }
    for (auto column = blocks.begin(); column != blocks.end(); ++column) {
      const auto [from_column, to_column, width] = *column;
      for (auto row = column; row != blocks.end(); ++row) {
        const auto [from_row, to_row, height] = *row;
        const auto block = update.block(from_row, from_column, height, width);
        if (to_row >= to_column) {
          matrix.block(to_row, to_column, height, width) += block;
        } else {
          matrix.block(to_column, to_row, width, height) += block.transpose();
        }
      }
    }
  }
  eliminate(matrix, pivots);
  columns_[index] = matrix.leftCols(pivots);
  updates[index] = matrix.bottomRightCorner(front.kept_size, front.kept_size);
  storage.release_if_large();
}

void FrontalCholesky::solve(Matrix& x) const {
  const std::vector<Elimination::Front>& fronts = order_.fronts();
  std::vector<Vector> values(fronts.size());
  const auto for_each_front = [&](const std::vector<int>& level, auto work) {
    // Each number is read from memory for two operations.
    constexpr double flops_per_number = 20;
    double numbers = 0;
    for (const int front : level) numbers += static_cast<double>(columns_[front].size());
    parallel::for_each_item(
        "jetpinn::substitute", level.size(), flops_per_number * numbers,
        [&](std::size_t i) { work(level[i], columns_[level[i]], values[level[i]]); });
  };
  for (const std::vector<int>& level : order_.levels()) {
    for_each_front(level, [&](int front, const Matrix& l, Vector& own) {
      own.setZero(l.rows());
      if (front < order_.elements()) own.head(own_) = x.col(front);
      for (const int part : fronts[front].parts) {
        if (part >= 0) own(places_[part]) += values[part].tail(fronts[part].kept_size);
      }
      l.topRows(l.cols()).triangularView<Eigen::Lower>().solveInPlace(own.head(l.cols()));
      if (l.rows() == l.cols()) return;
      own.tail(l.rows() - l.cols()).noalias() -=
          l.bottomRows(l.rows() - l.cols()) * own.head(l.cols());
    });
  }
  for (auto level = order_.levels().rbegin(); level != order_.levels().rend(); ++level) {
    for_each_front(*level, [&](int front, const Matrix& l, Vector& own) {
      if (const Index kept = l.rows() - l.cols(); kept > 0)
        own.head(l.cols()).noalias() -= l.bottomRows(kept).transpose() * own.tail(kept);
      l.topRows(l.cols()).transpose().triangularView<Eigen::Upper>().solveInPlace(
          own.head(l.cols()));
      if (front < order_.elements()) x.col(front) = own.head(own_);
      for (const int part : fronts[front].parts) {
        if (part >= 0) values[part].tail(fronts[part].kept_size) = own(places_[part]);
      }
    });
  }
}

}  // namespace jetpinn::linalg
