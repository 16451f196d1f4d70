#pragma once

#include <array>

#include "device/kernels.hpp"
#include "device/launch.hpp"

// C[m][n] = Σₖ A[m][k]·B[n][k] for up to 32 by 32 entries, which one warp keeps in registers. The
// operands come straight from the cache. Their strides are multiples of `row_alignment`.
namespace jetpinn::device {

/// `DepthFirst` if k runs along memory, and else m or n does.
template <class Real, bool DepthFirst>
struct Panel {
  const Real* data;
  int stride;
  /// Of m or n; more than a block's side counts as that.
  int extent;

  [[nodiscard]] KOKKOS_FUNCTION const Real* at(int i, int k) const {
    return DepthFirst ? data + i * stride + k : data + Index{k} * stride + i;
  }
};

/// Numbers that move in the widest loads and stores.
template <class Real, int Size>
struct alignas(16) Packet : std::array<Real, Size> {};

/// A lane's share of C. Entries beyond the operands' extents have no meaning.
template <class Real>
struct LaneBlock {
  static constexpr int rows = 4;
  static constexpr int columns = row_alignment;
  using Row = Packet<Real, columns>;

  int first_row;
  int first_column;
  std::array<Row, rows> sums{};

  KOKKOS_FUNCTION explicit LaneBlock(int lane)
      : first_row(lane / 4 * rows), first_column(lane % 4 * columns) {}

  /// Writes or adds whole `Row`s, and so also to the padding after C's last column.
  KOKKOS_FUNCTION void store(Real* c, int stride, int c_rows, int c_columns, bool add) {
    for (int m = 0; m < rows; ++m) {
      if (first_row + m >= c_rows || first_column >= c_columns) continue;
      Row& to = *reinterpret_cast<Row*>(c + (first_row + m) * stride + first_column);
      if (add) {
        const Row old = to;
        for (int n = 0; n < columns; ++n) sums[m][n] += old[n];
      }
      to = sums[m];
    }
  }
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

/// A lane's share of an operand for one step along k: four rows, and 16 bytes of each. The tensor
/// cores' order of m, n and k is permuted to this, which leaves the sums what they are.
template <class Real>
struct Fragment {
  static constexpr int depth = 16 / sizeof(Real);
  static constexpr int warp_depth = 4 * depth;

  Real entries[4][depth];

  /// Where `Partial`, entries from `end` on are zero.
  template <bool Partial, bool DepthFirst>
  __device__ void load(const Panel<Real, DepthFirst>& panel, int lane, int step, int end) {
    const int i = lane / 4 * 4;
    const int k = step + lane % 4 * depth;
    if constexpr (DepthFirst) {
#pragma unroll
      for (int m = 0; m < 4; ++m) {
        const auto packet = *reinterpret_cast<const Packet<Real, depth>*>(
            panel.at(min(i + m, panel.extent - 1), Partial && k >= end ? 0 : k));
#pragma unroll
        for (int q = 0; q < depth; ++q) entries[m][q] = Partial && k + q >= end ? 0 : packet[q];
      }
    } else {
#pragma unroll
      for (int q = 0; q < depth; ++q) {
        const bool beyond = Partial && k + q >= end;
        const auto packet = *reinterpret_cast<const Packet<Real, 4>*>(
            panel.at(i < panel.extent ? i : 0, beyond ? 0 : k + q));
#pragma unroll
        for (int m = 0; m < 4; ++m) entries[m][q] = beyond ? 0 : packet[m];
      }
    }
  }
};

/// One 16 by 8 by 8 product: of a's rows m and m + 1, b's row n, and their entries q and q + 1.
__device__ inline void add_tensor_product(const Fragment<double>& a, const Fragment<double>& b,
                                          int m, int n, int q, double (&c)[4]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a.entries[m][q]), "d"(a.entries[m + 1][q]), "d"(a.entries[m][q + 1]),
        "d"(a.entries[m + 1][q + 1]), "d"(b.entries[n][q]), "d"(b.entries[n][q + 1]));
}

/// The tensor cores read 11 bits of a float. With x = high + low, the three products that matter
/// give back 22.
__device__ inline void add_tensor_product(const Fragment<float>& a, const Fragment<float>& b, int m,
                                          int n, int q, float (&c)[4]) {
  const auto high = [](float x) { return (__float_as_uint(x) + 0x1000U) & 0xffffe000U; };
  const auto low = [=](float x) { return __float_as_uint(x - __uint_as_float(high(x))); };
  const auto add = [&](auto of_a, auto of_b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(of_a(a.entries[m][q])), "r"(of_a(a.entries[m + 1][q])),
          "r"(of_a(a.entries[m][q + 1])), "r"(of_a(a.entries[m + 1][q + 1])),
          "r"(of_b(b.entries[n][q])), "r"(of_b(b.entries[n][q + 1])));
  };
  add(low, high);
  add(high, low);
  add(high, high);
}

template <class Real>
__device__ void add_step(const Fragment<Real>& a, const Fragment<Real>& b, LaneBlock<Real>& block) {
  // In float32 the tensor cores round their sums toward zero, so long sums are made outside them.
  constexpr bool outside = std::is_same_v<Real, float>;
#pragma unroll
  for (int m = 0; m < 4; m += 2) {
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      const auto sum = [&](int e) -> Real& { return block.sums[m + e / 2][n + e % 2 * 4]; };
      Real c[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) c[e] = outside ? 0 : sum(e);
#pragma unroll
      for (int q = 0; q < Fragment<Real>::depth; q += 2) add_tensor_product(a, b, m, n, q, c);
#pragma unroll
      for (int e = 0; e < 4; ++e) sum(e) = outside ? sum(e) + c[e] : c[e];
    }
  }
}

/// All of a warp's lanes call it together.
template <class Real, bool DepthFirst>
__device__ LaneBlock<Real> warp_product(int lane, const Panel<Real, DepthFirst>& a,
                                        const Panel<Real, false>& b, int depth) {
  LaneBlock<Real> block(lane);
  Fragment<Real> of_a;
  Fragment<Real> of_b;
  int k = 0;
  for (; k + Fragment<Real>::warp_depth <= depth; k += Fragment<Real>::warp_depth) {
    of_a.template load<false>(a, lane, k, depth);
    of_b.template load<false>(b, lane, k, depth);
    add_step(of_a, of_b, block);
  }
  if (k < depth) {
    of_a.template load<true>(a, lane, k, depth);
    of_b.template load<true>(b, lane, k, depth);
    add_step(of_a, of_b, block);
  }
  return block;
}

#else

template <class Real, bool DepthFirst>
KOKKOS_FUNCTION LaneBlock<Real> warp_product(int lane, const Panel<Real, DepthFirst>& a,
                                             const Panel<Real, false>& b, int depth) {
  LaneBlock<Real> block(lane);
  if (block.first_column >= b.extent) return block;
  for (int k = 0; k < depth; ++k) {
    const auto of_b = *reinterpret_cast<const LaneBlock<Real>::Row*>(b.at(block.first_column, k));
    for (int m = 0; m < block.rows; ++m) {
      const Real of_a = block.first_row + m < a.extent ? *a.at(block.first_row + m, k) : 0;
      for (int n = 0; n < block.columns; ++n) block.sums[m][n] += of_a * of_b[n];
    }
  }
  return block;
}

#endif

}  // namespace jetpinn::device
