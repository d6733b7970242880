/* A worker that finds the primes up to its size with the sieve of Eratosthenes. */
#include "worker.h"

static int has_divisor(long long n) {
    for (long long d = 2; d * d <= n; d++)
        if (n % d == 0) return 1;
    return 0;
}

static const char *sieve(long long size, double *seconds) {
    char *composite = calloc(size + 1, 1);
    if (!composite) return "out of memory";

    double start = perfkit_now();
    for (long long n = 2; n * n <= size; n++)
        if (!composite[n])
            for (long long multiple = n * n; multiple <= size; multiple += n) composite[multiple] = 1;
    *seconds = perfkit_now() - start;

    int wrong = 0;
    for (long long n = size; n > 1 && n > size - 100; n--) wrong |= composite[n] != has_divisor(n);
    free(composite);
    return wrong ? "the sieve disagrees with trial division" : NULL;
}

int main(void) { return perfkit_serve(sieve); }
