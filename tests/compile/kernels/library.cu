// The C++ library's headers that cuda/std stands in for.
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

static_assert(std::is_same<std::make_unsigned<std::int32_t>::type, uint32_t>::value, "");

extern "C" __global__ void library(int *out) {
    const std::array<int, 2> values = {std::numeric_limits<short>::max(), 1};
    std::pair<int, int> both(values[0], values[1]);
    *out = std::move(both).first + both.second;
}
