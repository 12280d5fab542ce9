version: 1
title: A dot with three sharded contracting dimensions is not summed over one axis
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.1, to: 0.12.1, verdict: wrong-result}
  - {target: gspmd, to: 0.12.1, verdict: wrong-result}
