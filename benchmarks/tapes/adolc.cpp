// The network is taped once, in memory, at one point. The higher-order drivers then replay it.

#include <cmath>
#include <memory>

#include <adolc/adolc.h>

#include "../shapes.hpp"
#include "task.hpp"

namespace jetpinn::benchmarks {
namespace {

constexpr short tag = 1;

/// A matrix as the drivers want it.
struct Rows {
  std::vector<double> numbers;
  std::vector<double*> rows;

  Rows(std::size_t count, std::size_t columns) : numbers(count * columns), rows(count) {
    for (std::size_t i = 0; i < count; ++i) rows[i] = &numbers[i * columns];
  }
};

template <class Weight>
adouble network(const std::vector<int>& widths, std::vector<adouble> layer, const Weight* weights) {
  for (std::size_t l = 1; l < widths.size(); ++l) {
    const std::size_t width = widths[l];
    std::vector<adouble> next(width);
    for (std::size_t j = 0; j < width; ++j) {
      next[j] = weights[layer.size() * width + j];
      for (std::size_t i = 0; i < layer.size(); ++i) next[j] += layer[i] * weights[i * width + j];
      if (l + 1 < widths.size()) next[j] = tanh(next[j]);
    }
    weights += (layer.size() + 1) * width;
    layer.swap(next);
  }
  return layer[0];
}

class Tape {
 public:
  explicit Tape(const Task& task) : task_(task) {
    const auto room = static_cast<unsigned>(8 * weights_.size() + 100'000);
    trace_on(tag, 0, room, 4 * room, room, (task.order + 1) * room);
    {
      std::vector<adouble> inputs(task.inputs);
      for (adouble& input : inputs) input <<= 0.5;
      // Without a gradient, the weights are constants on the tape.
      std::vector<adouble> active(task.with_gradient ? weights_.size() : 0);
      for (std::size_t k = 0; k < active.size(); ++k) active[k] <<= weights_[k];
      adouble output = task.with_gradient ? network(task.layers(), inputs, active.data())
                                          : network(task.layers(), inputs, weights_.data());
      double value = 0;
      output >>= value;
    }
    trace_off();
    at_.insert(at_.end(), weights_.begin(), weights_.begin() + (independents_ - task.inputs));
  }

  double evaluate(std::vector<double>& gradient) {
    const double factorial = std::tgamma(task_.order + 1);
    gradient.assign(independents_ - task_.inputs, 0);
    std::vector<double> slopes(gradient.size());
    double loss = 0;
    for (int p = 0; p < task_.points; ++p) {
      std::copy_n(points_[p], task_.inputs, at_.begin());
      std::fill(slopes.begin(), slopes.end(), 0.0);
      double sum = 0;
      for (int axis = 0; axis < task_.inputs; ++axis) sum += factorial * sweep(axis, slopes);
      loss += sum * sum / task_.points;
      for (std::size_t k = 0; k < slopes.size(); ++k) {
        gradient[k] += 2 * sum * factorial / task_.points * slopes[k];
      }
    }
    return loss;
  }

 private:
  /// The highest Taylor coefficient along an axis. Its gradient is added to `slopes`.
  double sweep(int axis, std::vector<double>& slopes) {
    const int order = task_.order;
    double value = 0;
    seeds_.rows[axis][0] = 1;
    hos_forward(tag, 1, independents_, order, task_.with_gradient ? order + 1 : 0, at_.data(),
                seeds_.rows.data(), &value, series_.rows.data());
    seeds_.rows[axis][0] = 0;
    double one = 1;
    if (task_.with_gradient) hos_reverse(tag, 1, independents_, order, &one, adjoints_.rows.data());
    for (std::size_t k = 0; k < slopes.size(); ++k)
      slopes[k] += adjoints_.rows[task_.inputs + k][order];
    return series_.numbers.back();
  }

  Task task_;
  std::vector<double> weights_ = task_.weights();
  Points points_ = peer_points(task_.inputs, task_.points);
  int independents_ = task_.inputs + (task_.with_gradient ? static_cast<int>(weights_.size()) : 0);
  std::vector<double> at_ = std::vector<double>(task_.inputs);
  Rows seeds_ = Rows(independents_, task_.order);
  Rows series_ = Rows(1, task_.order);
  Rows adjoints_ = Rows(independents_, task_.order + 1);
};

}  // namespace

Evaluator with_adolc(const Task& task) {
  return [tape = std::make_shared<Tape>(task)](auto& gradient) { return tape->evaluate(gradient); };
}

}  // namespace jetpinn::benchmarks
