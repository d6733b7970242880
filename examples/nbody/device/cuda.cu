// The N-body worker on the first CUDA device.
// It has not been compiled by nvcc or run on a GPU; every call checks its own answer.
#include <cuda_runtime.h>

#include "cloud.h"

// One thread a body. A block stages TILE bodies at a time in shared memory.
__global__ void advance(int n, const float4 *position, float4 *velocity, float4 *moved) {
    __shared__ float4 tile[TILE];
    int lane = threadIdx.x, i = blockIdx.x * TILE + lane;
    float4 self = position[i < n ? i : n - 1]; // threads past the end still have to reach the barriers
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += TILE) {
        tile[lane] = first + lane < n ? position[first + lane] : make_float4(0, 0, 0, 0); // no mass, no pull
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            float x = tile[j].x - self.x, y = tile[j].y - self.y, z = tile[j].z - self.z;
            float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING), pull = tile[j].w * inverse * inverse * inverse;
            ax += x * pull, ay += y * pull, az += z * pull;
        }
        __syncthreads();
    }
    if (i >= n) return;
    float4 v = velocity[i];
    v.x += ax * TIME_STEP, v.y += ay * TIME_STEP, v.z += az * TIME_STEP;
    velocity[i] = v;
    moved[i] = make_float4(self.x + v.x * TIME_STEP, self.y + v.y * TIME_STEP, self.z + v.z * TIME_STEP, self.w);
}

static float4 *device; // positions, then velocities, then new positions
static int room;       // the bodies that it can hold

static const char *failure(cudaError_t status) {
    if (!status) return NULL;
    cudaGetLastError(); // clears the error, which would otherwise fail the next call too
    return cudaGetErrorName(status);
}

static const char *reserve(int n) {
    if (n <= room) return NULL;
    cudaFree(device);
    cudaError_t status = cudaMalloc(&device, 3 * (n * sizeof(vec4)));
    if (status) device = NULL;
    room = status ? 0 : n;
    return failure(status);
}

static const char *step(int n, const vec4 *position, vec4 *velocity, vec4 *moved) {
    size_t bytes = n * sizeof(vec4);
    cudaError_t status = cudaMemcpy(device, position, bytes, cudaMemcpyHostToDevice);
    if (!status) status = cudaMemcpy(device + n, velocity, bytes, cudaMemcpyHostToDevice);
    if (!status) advance<<<(n + TILE - 1) / TILE, TILE>>>(n, device, device + n, device + 2 * n);
    if (!status) status = cudaGetLastError();
    if (!status) status = cudaMemcpy(velocity, device + n, bytes, cudaMemcpyDeviceToHost); // waits for the kernel
    if (!status) status = cudaMemcpy(moved, device + 2 * n, bytes, cudaMemcpyDeviceToHost);
    return failure(status);
}

int main() {
    // This creates the context, so that it counts as start-up and not as part of the first call.
    cudaError_t status = cudaFree(NULL);
    if (!status) return perfkit_serve(simulate);
    fprintf(stderr, "nbody-cuda: %s\n", cudaGetErrorString(status));
    return 1;
}
