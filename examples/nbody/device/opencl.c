/* The N-body worker on an OpenCL device: nbody-opencl PLATFORM [gpu|accelerator|cpu], run in the spec's folder. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cloud.h"

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffers[3]; /* positions, velocities and new positions */
static int room;          /* the bodies that they can hold */

static const char *failure(cl_int status) {
    static char message[32];
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) return "out of memory";
    snprintf(message, sizeof message, "OpenCL error %d", status);
    return status ? message : NULL;
}

static const char *reserve(int n) {
    if (n <= room) return NULL;
    cl_int status = 0;
    for (int i = 0; i < 3 && !status; i++) {
        if (buffers[i]) clReleaseMemObject(buffers[i]);
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, n * sizeof(vec4), NULL, &status);
        if (!status) status = clSetKernelArg(kernel, 1 + i, sizeof(cl_mem), &buffers[i]);
    }
    /* A driver may put off allocating until a buffer is first used. */
    if (!status) status = clEnqueueMigrateMemObjects(queue, 3, buffers, 0, 0, NULL, NULL);
    if (!status) status = clFinish(queue);
    room = status ? 0 : n;
    return failure(status);
}

static const char *step(int n, const vec4 *position, vec4 *velocity, vec4 *moved) {
    size_t bytes = n * sizeof(vec4), group = TILE, items = (n + TILE - 1) / TILE * group;
    cl_int status = clSetKernelArg(kernel, 0, sizeof n, &n);
    if (!status) status = clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, bytes, position, 0, NULL, NULL);
    if (!status) status = clEnqueueWriteBuffer(queue, buffers[1], CL_TRUE, 0, bytes, velocity, 0, NULL, NULL);
    if (!status) status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    if (!status) status = clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, velocity, 0, NULL, NULL);
    if (!status) status = clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, moved, 0, NULL, NULL);
    return failure(status);
}

static void require(int done, const char *message) {
    if (done) return;
    fprintf(stderr, "nbody-opencl: %s\n", message);
    exit(1);
}

/* One vendor may have platforms for its GPUs, its CPUs and an FPGA emulator, so a name alone is not enough. */
static cl_device_id find_device(const char *wanted, cl_device_type type) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, wanted) && !clGetDeviceIDs(platforms[i], type, 1, &device, NULL)) return device;
        fprintf(stderr, "passed over the platform %s\n", name);
    }
    return NULL;
}

static cl_program compile(cl_device_id device) {
    static char source[8192];
    FILE *file = fopen("device/step.cl", "r");
    require(file && fread(source, 1, sizeof source - 1, file) && feof(file), "cannot read device/step.cl");
    fclose(file);
    char options[128];
    snprintf(options, sizeof options, "-DTILE=%d -DTIME_STEP=%ef -DSOFTENING=%ef", TILE, TIME_STEP, SOFTENING);
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, NULL);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL)) {
        static char log[1 << 16] = "the kernel does not compile";
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        require(0, log);
    }
    return program;
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 3, "give a part of the platform's name, such as NVIDIA");
    const char *kind = argc == 3 ? argv[2] : "gpu";
    cl_device_type type = !strcmp(kind, "gpu") ? CL_DEVICE_TYPE_GPU
                        : !strcmp(kind, "cpu") ? CL_DEVICE_TYPE_CPU
                        : !strcmp(kind, "accelerator") ? CL_DEVICE_TYPE_ACCELERATOR : 0;
    require(type != 0, "the kind of device is gpu, accelerator or cpu");
    cl_device_id device = find_device(argv[1], type);
    require(device != NULL, "no OpenCL platform of that name has that kind of device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = context ? clCreateCommandQueue(context, device, 0, NULL) : NULL;
    require(queue != NULL, "cannot open the device");
    kernel = clCreateKernel(compile(device), "advance", NULL);
    require(kernel != NULL, "cannot load the kernel");
    return perfkit_serve(simulate);
}
