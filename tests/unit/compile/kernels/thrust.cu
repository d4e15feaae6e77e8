// The parts of Thrust that a kernel can use.
#include <thrust/complex.h>
#include <thrust/random.h>

extern "C" __global__ void draw(float *out) {
    thrust::default_random_engine engine(threadIdx.x);
    engine.discard(blockIdx.x);
    thrust::uniform_real_distribution<float> uniform(0, 1);
    thrust::normal_distribution<float> normal(0, 1);
    const thrust::complex<float> z(uniform(engine), normal(engine));
    *out = thrust::abs(thrust::exp(z) * thrust::sqrt(z) / thrust::pow(z, 2.0f));
}
