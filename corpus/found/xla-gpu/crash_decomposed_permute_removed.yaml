version: 1
title: collective-fusion removes an instruction with control edges, in a loop whose permutes are decomposed and pipelined
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
