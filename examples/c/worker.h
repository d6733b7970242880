/* The worker protocol for C, C++ and CUDA: copy this file and call perfkit_serve. */
#ifndef PERFKIT_WORKER_H
#define PERFKIT_WORKER_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Does one call and sets *seconds. Returns NULL, or a message with no quotes or backslashes. */
typedef const char *(*perfkit_function)(long long size, double *seconds);

static inline double perfkit_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline long long perfkit_field(const char *request, const char *key) {
    const char *at = strstr(request, key);
    return at ? atoll(at + strlen(key)) : 0;
}

static const char *perfkit_params; /* in the request being answered; NULL for a function with one size */

/* One of several parameters, by its name. The function is then given no size. */
static inline long long perfkit_param(const char *name) {
    char key[128];
    snprintf(key, sizeof key, "\"%s\":", name);
    return perfkit_params ? perfkit_field(perfkit_params, key) : 0;
}

/* Answers requests until the input ends. */
static inline int perfkit_serve(perfkit_function function) {
    char *request = NULL;
    size_t capacity = 0;
    while (getline(&request, &capacity, stdin) > 0) {
        long long id = perfkit_field(request, "\"id\":"), size = perfkit_field(request, "\"size\":");
        double seconds = 0;
        const char *first = strchr(request, ','); /* the field after the id */
        perfkit_params = first && !strncmp(first, ",\"params\":", 10) ? first : NULL;
        const char *error = size > 0 || perfkit_params ? function(perfkit_params ? 0 : size, &seconds) : "the request has no size";
        if (error)
            printf("{\"id\":%lld,\"error\":\"%s\"}\n", id, error);
        else /* a coarse clock can read zero, which is not a time */
            printf("{\"id\":%lld,\"seconds\":%.9g}\n", id, seconds > 0 ? seconds : 1e-9);
        fflush(stdout); /* or the reply waits in the buffer */
    }
    free(request);
    return 0;
}

#endif
