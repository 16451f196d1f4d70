#include <algorithm>

#include "linalg/dense.hpp"
#include "parallel/workers.hpp"
#include "simd/tile_product.hpp"

// Most of Gauss-Newton's time goes here. Both operands are the same matrix, so one packing serves
// both, and it rounds to float32 on the way if asked.
namespace jetpinn::linalg {

template <class Real>
class Panels {
 public:
  static constexpr Index batches = 3;
  static constexpr Index width = batches * simd::lanes<Real>;
  static constexpr Index most_depth = 512;

  Panels(Index rows, Index depth)
      : count_((rows + width - 1) / width), packed_(width, count_ * std::min(depth, most_depth)) {}

  void pack(const Eigen::Ref<const Matrix>& a, int worker, int workers) {
    for (Index p = worker; p < count_; p += workers) {
      auto panel = packed_.middleCols(p * a.cols(), a.cols());
      const Index rows = std::min(width, a.rows() - p * width);
      if (rows == width) {
        panel = a.middleRows<width>(p * width).template cast<Real>();
      } else {
        panel.setZero();
        panel.topRows(rows) = a.bottomRows(rows).template cast<Real>();
      }
    }
  }

  void add_products(Index depth, double factor, Eigen::Ref<Matrix>& gram, int worker,
                    int workers) const {
    // So many panels stay in the second-level cache while the others pass by.
    const Index held = 400'000 / (width * most_depth * sizeof(Real));
    Eigen::Matrix<Real, width, width> tile;
    for (Index first = 0; first < count_; first += held) {
      const Index last = std::min(first + held, count_);
      for (Index column = 0; column < last; ++column) {
        // Columns shorten, so workers take them in turns there and back.
        const Index turn = column % (Index{2} * workers);
        if (turn != worker && turn != 2 * workers - 1 - worker) continue;
        for (Index row = std::max(first, column); row < last; ++row) {
          prefetch(gram, row * width, column * width);
          const simd::TileProduct<Real> product{width,
                                                static_cast<int>(depth),
                                                batches,
                                                &packed_(0, column * depth),
                                                1,
                                                width,
                                                &packed_(0, row * depth),
                                                width,
                                                tile.data(),
                                                width};
          product.run();
          add(tile, factor, gram, row * width, column * width);
        }
      }
    }
  }

 private:
  static void prefetch(const Eigen::Ref<Matrix>& gram, Index row, Index column) {
    for (Index j = column; j < std::min(column + width, gram.cols()); ++j) {
      for (Index i = row; i < std::min(row + width, gram.rows());
           i += simd::cache_line / sizeof(double)) {
        __builtin_prefetch(&gram.coeffRef(i, j), 1, 2);
      }
    }
  }

  static void add(const Eigen::Matrix<Real, width, width>& tile, double factor,
                  Eigen::Ref<Matrix>& gram, Index row, Index column) {
    const Index rows = std::min(width, gram.rows() - row);
    for (Index j = 0; j < std::min(width, gram.cols() - column); ++j) {
      double* target = &gram(row, column + j);
      for (Index i = 0; i < rows; ++i) target[i] += factor * tile(i, j);
    }
  }

  Index count_;
  Eigen::Matrix<Real, width, Eigen::Dynamic> packed_;
};

template <class Real>
void add_outer_product(const Eigen::Ref<const Matrix>& a, double factor, Eigen::Ref<Matrix> gram) {
  Panels<Real> panels(a.rows(), a.cols());
  const Index chunks = (a.cols() + Panels<Real>::most_depth - 1) / Panels<Real>::most_depth;
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const Index first = a.cols() * chunk / chunks;
    const Index depth = a.cols() * (chunk + 1) / chunks - first;
    const int workers = parallel::worker_count(static_cast<double>(gram.size() * depth) / 2);
    parallel::for_each_worker("jetpinn::pack", workers, [&](int worker) {
      panels.pack(a.middleCols(first, depth), worker, workers);
    });
    parallel::for_each_worker("jetpinn::gram", workers, [&](int worker) {
      panels.add_products(depth, factor, gram, worker, workers);
    });
  }
}

template void add_outer_product<float>(const Eigen::Ref<const Matrix>&, double, Eigen::Ref<Matrix>);
template void add_outer_product<double>(const Eigen::Ref<const Matrix>&, double,
                                        Eigen::Ref<Matrix>);

}  // namespace jetpinn::linalg
