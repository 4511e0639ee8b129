// Just enough of CUDA and of CuPy's headers to run a generated kernel on the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <tuple>
#include <vector>

#include <ucontext.h>

#define __device__
#define __global__
#define STD std
#define __log2f log2f
using std::isnan;
using std::log2;
using std::max;
using std::min;

struct Index { unsigned x, y; };
static thread_local Index threadIdx, blockIdx, blockDim, gridDim;

inline int __popc(unsigned word) { return __builtin_popcount(word); }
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

enum Outcome { FINE, OUT_OF_BOUNDS, PARTED };

// Each lane is a coroutine, which runs until it meets the others at a shuffle or a vote.
static thread_local struct {
  ucontext_t home, lanes[32];
  std::array<unsigned long long, 32> offered, seen;
  int waiting;
  Outcome outcome;
  void (*body)();
} own_warp;

template <class T> T exchange(T value, int source) {
  int lane = threadIdx.x % 32;
  own_warp.offered[lane] = 0;
  std::memcpy(&own_warp.offered[lane], &value, sizeof value);
  own_warp.waiting++;
  swapcontext(&own_warp.lanes[lane], &own_warp.home);
  std::memcpy(&value, &own_warp.seen[source], sizeof value);
  return value;
}

template <class T> T __shfl_sync(unsigned, T value, int lane) { return exchange(value, lane); }

inline unsigned __ballot_sync(unsigned, bool flag) {
  exchange(flag, 0);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; lane++) votes |= own_warp.seen[lane] << lane;
  return votes;
}

static void run_lane() {
  try {
    own_warp.body();
  } catch (const std::out_of_range&) {
    own_warp.outcome = OUT_OF_BOUNDS;
  }
}

static void run_warp(unsigned first) {
  constexpr size_t STACK = 1 << 16;
  static thread_local std::vector<char> stacks(32 * STACK);
  for (int lane = 0; lane < 32; lane++) {
    ucontext_t& context = own_warp.lanes[lane];
    if (!context.uc_link) getcontext(&context);
    context.uc_stack.ss_sp = &stacks[lane * STACK];
    context.uc_stack.ss_size = STACK;
    context.uc_link = &own_warp.home;
    makecontext(&context, run_lane, 0);
  }
  do {
    own_warp.waiting = 0;
    for (int lane = 32; lane--;) {
      threadIdx.x = first + lane;
      swapcontext(&own_warp.home, &own_warp.lanes[lane]);
    }
    own_warp.seen = own_warp.offered;
  } while (own_warp.waiting == 32);
  if (own_warp.waiting && !own_warp.outcome) own_warp.outcome = PARTED;
}

// Warps and lanes run last first, so a kernel that leans on their order goes wrong.
template <class Kernel> int run_grid(const unsigned* grid, Kernel kernel) {
  static thread_local Kernel* current;
  current = &kernel;
  own_warp.body = [] { (*current)(); };
  own_warp.outcome = FINE;
  gridDim = {grid[0], grid[1]};
  blockDim = {grid[2], 1};
  for (blockIdx.y = gridDim.y; blockIdx.y--;)
    for (blockIdx.x = gridDim.x; blockIdx.x--;)
      for (unsigned warp = blockDim.x / 32; warp-- && !own_warp.outcome;) run_warp(32 * warp);
  return own_warp.outcome;
}
