#pragma once

#include <array>
#include <cstddef>

#include "simd/batch.hpp"

// A general GEMM packs both operands on every call, which costs as much as the product itself when
// a layer is 32 wide. Tiles are already aligned, padded and in cache, so this one packs nothing.
namespace jetpinn::simd {

/// c (+)= a·b, where b and c have `batches` batches a row, and a may be transposed by its strides.
template <class Real>
struct TileProduct {
  int rows = 0;
  int depth = 0;
  int batches = 0;
  const Real* a = nullptr;
  std::ptrdiff_t a_row_stride = 0;
  std::ptrdiff_t a_depth_stride = 0;
  const Real* b = nullptr;
  std::ptrdiff_t b_stride = 0;
  Real* c = nullptr;
  std::ptrdiff_t c_stride = 0;
  bool accumulate = false;

  void run() const {
    int batch = 0;
    if (batches == 1) {
      panel<1, 8>(0);
      return;
    }
    if (batches % 2 == 1) {
      panel<3, many_registers ? 8 : 4>(0);
      batch = 3;
    }
    for (; batch < batches; batch += 2) panel<2, many_registers ? 8 : 6>(batch);
  }

 private:
  static constexpr bool many_registers = sizeof(Batch<Real>) == 64;

  /// Blocks of nearly equal height, since a low remainder could not hide the FMA's latency.
  template <int Width, int MaxHeight>
  void panel(int batch) const {
    const int block_count = (rows + MaxHeight - 1) / MaxHeight;
    const int height = rows / block_count;
    const int taller = rows % block_count;
    if (taller > 0) blocks<Width, MaxHeight>(height + 1, 0, taller, batch);
    blocks<Width, MaxHeight>(height, taller * (height + 1), block_count - taller, batch);
  }

  template <int Width, int Height>
  void blocks(int height, int row, int count, int batch) const {
    if constexpr (Height > 1) {
      if (height < Height) {
        blocks<Width, Height - 1>(height, row, count, batch);
        return;
      }
    }
    multiply_blocks<Width, Height>(*this, row, count, batch * lanes<Real>);
  }

  template <int Width, int Height>
  [[gnu::noinline]] static void multiply_blocks(const TileProduct& given, int row, int count,
                                                int column) {
    using Vector = Batch<Real>;
    // A copy, so that stores to c cannot seem to change the operands.
    const TileProduct p = given;
    for (; count > 0; --count, row += Height) {
      Real* c = p.c + row * p.c_stride + column;
      const auto c_batch = [&](int i) {
        return c + (i / Width) * p.c_stride + (i % Width) * lanes<Real>;
      };
      std::array<Vector, std::size_t{Height} * Width> sums;
#pragma GCC unroll 32
      for (int i = 0; i < Height * Width; ++i) {
        sums[i] = p.accumulate ? Vector::load_aligned(c_batch(i)) : Vector(Real(0));
      }
      const Real* a = p.a + row * p.a_row_stride;
      const Real* b = p.b + column;
      int remaining = p.depth;
      do {
#pragma GCC unroll 32
        for (int i = 0; i < Height * Width; ++i) {
          sums[i] = xsimd::fma(Vector(a[(i / Width) * p.a_row_stride]),
                               Vector::load_aligned(b + (i % Width) * lanes<Real>), sums[i]);
        }
        a += p.a_depth_stride;
        b += p.b_stride;
      } while (--remaining > 0);
#pragma GCC unroll 32
      for (int i = 0; i < Height * Width; ++i) sums[i].store_aligned(c_batch(i));
    }
  }
};

/// Evenly spaced rows of a tile.
struct Rows {
  int first = 0;
  int count = 0;
  std::ptrdiff_t step = 1;
};

/// c (+)= a·b, on some rows of a and c.
template <class Real>
void multiply(const PaddedMatrix<Real>& a, const PaddedMatrix<Real>& b, Rows rows, int depth,
              PaddedMatrix<Real>& c, bool accumulate = false) {
  const TileProduct<Real> product{
      rows.count, depth,    b.batches(), a.row(rows.first), rows.step * a.stride(),
      1,          b.row(0), b.stride(),  c.row(rows.first), rows.step * c.stride(),
      accumulate};
  product.run();
}

/// c (+)= aᵀ·b, over some rows of a and b and the first `columns` columns of a.
template <class Real>
void multiply_transposed(const PaddedMatrix<Real>& a, const PaddedMatrix<Real>& b, Rows rows,
                         int columns, bool accumulate, PaddedMatrix<Real>& c) {
  const TileProduct<Real> product{columns,
                                  rows.count,
                                  b.batches(),
                                  a.row(rows.first),
                                  1,
                                  rows.step * a.stride(),
                                  b.row(rows.first),
                                  rows.step * b.stride(),
                                  c.row(0),
                                  c.stride(),
                                  accumulate};
  product.run();
}

}  // namespace jetpinn::simd
