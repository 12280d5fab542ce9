version: 1
title: Left and right rotations built from cropping pads, one element per device
source: https://github.com/jax-ml/jax/issues/39301
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.3, verdict: crash}
  - {target: gspmd, verdict: crash}
