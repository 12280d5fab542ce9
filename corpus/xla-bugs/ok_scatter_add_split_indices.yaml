version: 1
title: Scatter add split indices, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
