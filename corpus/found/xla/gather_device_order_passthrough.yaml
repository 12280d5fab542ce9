version: 1
title: A gather from an operand that is split along a collapsed dimension, on a mesh with permuted devices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: wrong-result}
