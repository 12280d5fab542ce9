version: 1
title: A reduction of a windowed product to which an iota is added, under the threshold of operand bytes
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
