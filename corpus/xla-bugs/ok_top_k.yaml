version: 1
title: Top k, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.4.38, verdict: inconclusive}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
