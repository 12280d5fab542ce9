version: 1
title: Interior padding of a replicated operand, with a split result
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: crash}
