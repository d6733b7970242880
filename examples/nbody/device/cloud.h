/* The host's side of the N-body step, shared by the OpenCL and CUDA workers. */
#include <math.h>

#include "../../c/worker.h"

#define TIME_STEP 0.01f
#define SOFTENING 1e-4f
#define TILE 64 /* bodies that a group of threads holds in fast memory at a time */

/* Laid out as the kernels' float4. A position's w is the body's mass. */
typedef struct { float x, y, z, w; } vec4;

/* Makes room on the device for n bodies, untimed, as a service would keep it. Returns NULL or a message. */
static const char *reserve(int n);

/* Advances n bodies: fills `moved` and updates `velocity`. Returns NULL or a message. */
static const char *step(int n, const vec4 *position, vec4 *velocity, vec4 *moved);

/* Repeats the step for some bodies, which started at rest, in double precision. */
static const char *check(int n, const vec4 *position, const vec4 *velocity, const vec4 *moved) {
    for (int i = n - 1; i >= 0; i -= 1 + n / 8) {
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            double x = position[j].x - position[i].x, y = position[j].y - position[i].y, z = position[j].z - position[i].z;
            double squared = x * x + y * y + z * z + SOFTENING, pull = position[j].w / (squared * sqrt(squared));
            ax += x * pull, ay += y * pull, az += z * pull;
        }
        double miss = fabs(velocity[i].x / TIME_STEP - ax) + fabs(velocity[i].y / TIME_STEP - ay) + fabs(velocity[i].z / TIME_STEP - az);
        if (!(miss <= 1e-3 * (1 + fabs(ax) + fabs(ay) + fabs(az)))) return "a velocity is wrong";
        if (!(fabs(moved[i].x - position[i].x - velocity[i].x * TIME_STEP) <= 1e-6)) return "a position is wrong";
    }
    return NULL;
}

/* One call. Its time runs from host memory to host memory, so both transfers count. */
static const char *simulate(long long size, double *seconds) {
    if (size > 1 << 26) return "too many bodies";
    int n = (int)size;
    vec4 *position = (vec4 *)calloc(3 * (size_t)n, sizeof(vec4));
    if (!position) return "out of memory";
    vec4 *velocity = position + n, *moved = velocity + n;
    srand48(1);
    for (int i = 0; i < n; i++) {
        position[i].x = drand48(), position[i].y = drand48(), position[i].z = drand48();
        position[i].w = (0.5 + drand48()) / n;
    }

    const char *error = reserve(n);
    double start = perfkit_now();
    if (!error) error = step(n, position, velocity, moved);
    *seconds = perfkit_now() - start;

    if (!error) error = check(n, position, velocity, moved);
    free(position);
    return error;
}
