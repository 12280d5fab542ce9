version: 1
title: Scatter-add left unreduced over x, while y splits both the updates and the result rows
source: https://github.com/openxla/xla/issues/42481
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: crash}
  - {target: xla, from: 0.6.2, to: 0.12.1, verdict: wrong-result}
  - {target: xla, to: 0.6.1, verdict: inconclusive}
