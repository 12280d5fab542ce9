version: 1
title: Conv stride2, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
