version: 1
title: Enzyme's Wrap, whose result is returned split along another dimension
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.2, verdict: crash}
