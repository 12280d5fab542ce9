version: 1
title: A dot with three sharded contracting dimensions is not summed over one axis
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.1, verdict: wrong-result}
