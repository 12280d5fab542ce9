version: 1
title: latency-hiding-scheduler interleaves the sends and receives of an unrolled ring, so that two devices each wait to receive
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: deadlock}
