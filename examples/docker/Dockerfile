# The spec's build makes the static binary.
FROM scratch
COPY mandelbrot /mandelbrot
ENTRYPOINT ["/mandelbrot"]
