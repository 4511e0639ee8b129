// Just enough of CUDA and of CuPy's headers to run a generated kernel on the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <tuple>

#define __device__
#define __global__
#define STD std
using std::isnan;
using std::max;
using std::min;

struct Index { unsigned x, y; };
static thread_local Index threadIdx, blockIdx, blockDim, gridDim;

inline int __popcll(unsigned long long word) { return __builtin_popcountll(word); }

template <class T, class U> T atomicAdd(T* place, U amount) {
  T old = *place;
  *place += amount;
  return old;
}

template <class T> T _floor_divide(T a, T b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

// A contiguous array that checks every index.
template <class T, int N, bool, bool> struct CArray {
  T* data;
  std::array<ptrdiff_t, N> sizes;

  CArray(void* memory, const long long* shape) : data(static_cast<T*>(memory)) {
    std::copy(shape, shape + N, sizes.begin());
  }
  const std::array<ptrdiff_t, N>& shape() const { return sizes; }
  const std::array<ptrdiff_t, N>& get_shape() const { return sizes; }
  template <class... I> T& at(I... indices) {
    static_assert(sizeof...(I) == N);
    ptrdiff_t offset = 0;
    int axis = 0;
    for (ptrdiff_t index : {static_cast<ptrdiff_t>(indices)...}) {
      if (index < 0 || index >= sizes[axis]) throw std::out_of_range("index");
      offset = offset * sizes[axis++] + index;
    }
    return data[offset];
  }
  template <class I> T& operator[](I index) { return at(index); }
  template <class Tuple> T& _indexing(Tuple indices) {
    return std::apply([this](auto... each) -> T& { return at(each...); }, indices);
  }
};

// Threads run one after another, last first, so a kernel that leans on their order goes wrong.
template <class Kernel> int run_grid(const unsigned* grid, Kernel kernel) {
  gridDim = {grid[0], grid[1]};
  blockDim = {grid[2], 1};
  try {
    for (blockIdx.y = gridDim.y; blockIdx.y--;)
      for (blockIdx.x = gridDim.x; blockIdx.x--;)
        for (threadIdx.x = blockDim.x; threadIdx.x--;) kernel();
  } catch (const std::out_of_range&) {
    return 1;
  }
  return 0;
}
