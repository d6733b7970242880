#!/bin/sh
# Measures the case studies again and redraws the README's figure.
# Run it on an idle machine with two cores, Verilator and ffmpeg: go generate ./datasets/recorded
set -eu
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/perfkit" ./cmd/perfkit

for name in nbody align adpredictor ffmpeg; do
	"$scratch/perfkit" profile "examples/$name" -o "$scratch/$name.parquet"
done
"$scratch/perfkit" profile examples/align/rtl.yaml -o "$scratch/align-rtl.parquet"
"$scratch/perfkit" run examples/quickstart -o "$scratch/out"
"$scratch/perfkit" report "$scratch/out" --figures "$scratch/out"

cp "$scratch"/*.parquet datasets/recorded/
cp "$scratch/out/rotate-time.svg" docs/figure.svg
