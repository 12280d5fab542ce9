version: 1
title: A start past the last valid one (4) must be clamped once, for the whole window
source: https://github.com/openxla/xla/issues/49122
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.11.2, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
