version: 1
title: FFT whose shards are too short for the halo exchange
source: https://github.com/openxla/xla/pull/45402
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.10.2, verdict: crash}
  - {target: gspmd, verdict: agree}
