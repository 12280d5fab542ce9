version: 1
title: A scatter into two operands, with split indices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.6.0, verdict: crash}
