version: 1
title: An all-gather in a partly manual computation, on permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
