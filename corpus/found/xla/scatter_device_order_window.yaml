version: 1
title: A scatter with split indices into an operand that is split along its window, on a mesh with permuted devices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: wrong-result}
