version: 1
title: Pad uneven interior, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
