version: 1
title: Scatter partial window, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
