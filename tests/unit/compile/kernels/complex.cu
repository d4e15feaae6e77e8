// The standard library's complex numbers beside its real ones.
#include <cmath>
#include <complex>

static_assert(sizeof std::abs(std::complex<float>()) == sizeof(float) &&
                  sizeof std::sqrt(2) == sizeof(double),
              "");

extern "C" __global__ void qualified(float *x) {
    const std::complex<float> z(x[0], x[1]), w = std::pow(z, 2.0f) * std::exp(std::conj(z));
    *x = std::abs(w) + std::arg(std::sqrt(z)) + std::sqrt(x[2]) + std::abs(x[3]) + std::pow(x[4], 0.5f);
}

extern "C" __global__ void unqualified(float *x) {
    using namespace std;
    const complex<float> z(x[0], x[1]);
    *x = abs(z) + real(pow(z, z)) + sqrt(x[2]) + abs(x[3]) + cos(1.0);
}
