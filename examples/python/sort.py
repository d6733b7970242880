"""A worker that sorts as many random numbers as its size."""

import json
import random
import sys
import time


def timed_sort(size: int) -> float:
    numbers = [random.random() for _ in range(size)]  # untimed
    start = time.perf_counter()
    numbers.sort()
    return time.perf_counter() - start


random.seed(1)
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"id": request["id"], "seconds": timed_sort(request["size"])}
    except Exception as error:  # fail this call, and stay up for the next
        reply = {"id": request["id"], "error": repr(error)}
    print(json.dumps(reply), flush=True)
