version: 1
title: Unreduced dot to mixed, which XLA gets right
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.4.38, verdict: inconclusive}
  - {target: xla, from: 0.12.2, verdict: crash}
  - {target: xla, to: 0.12.1, verdict: agree}
