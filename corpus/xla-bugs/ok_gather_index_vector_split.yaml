version: 1
title: Gather index vector split, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
