# Transcodes the start of a clip to H.264. A request says how tall and how long; the preset and the cores are ours to choose.
params:
  height: 144..720 step 8
  duration: 1..8              # seconds
objective: 600ms
budget: 25s
build: ffmpeg -v error -y -f lavfi -i testsrc2=size=1280x720:rate=25:duration=8 -c:v mpeg4 -q:v 4 clip.mp4
command: >-
  ffmpeg -v error -nostdin -threads {cpus} -t {duration} -i clip.mp4 -vf scale=-2:{height}
  -c:v libx264 -preset {preset} -threads {cpus} -f null -
targets:
  x264:
    vary: {cpus: [1, 2], preset: [ultrafast, veryfast]}
    memory: 512Mi
    price: {cpu: 0.04/h, gib: 0.005/h}
