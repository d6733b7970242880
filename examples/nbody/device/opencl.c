/* The N-body worker on the first device of an OpenCL platform: nbody-opencl PLATFORM, run in the spec's folder. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cloud.h"

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static const char *step(int n, const vec4 *position, vec4 *velocity, vec4 *moved) {
    size_t bytes = n * sizeof(vec4), group = TILE, items = (n + TILE - 1) / TILE * group;
    cl_mem buffers[] = {
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, (void *)position, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, velocity, NULL),
        clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL),
    };
    cl_int status = buffers[0] && buffers[1] && buffers[2] ? clSetKernelArg(kernel, 0, sizeof n, &n) : CL_OUT_OF_RESOURCES;
    for (int i = 0; i < 3 && !status; i++) status = clSetKernelArg(kernel, 1 + i, sizeof(cl_mem), &buffers[i]);
    if (!status) status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    if (!status) status = clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, velocity, 0, NULL, NULL);
    if (!status) status = clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, moved, 0, NULL, NULL);
    for (int i = 0; i < 3; i++)
        if (buffers[i]) clReleaseMemObject(buffers[i]);
    if (!status) return NULL;
    static char message[32];
    snprintf(message, sizeof message, "OpenCL error %d", status);
    return message;
}

static void require(int done, const char *failure) {
    if (done) return;
    fprintf(stderr, "nbody-opencl: %s\n", failure);
    exit(1);
}

static cl_device_id find_device(const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, wanted) && !clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return device;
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
    require(argc == 2, "give a part of the platform's name, such as NVIDIA");
    cl_device_id device = find_device(argv[1]);
    require(device != NULL, "no OpenCL platform of that name has a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = context ? clCreateCommandQueue(context, device, 0, NULL) : NULL;
    require(queue != NULL, "cannot open the device");
    kernel = clCreateKernel(compile(device), "advance", NULL);
    require(kernel != NULL, "cannot load the kernel");
    return perfkit_serve(simulate);
}
